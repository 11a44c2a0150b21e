/usr/bin/python3 test/python/Inputs/onnx_models.py .
mkdir samples
python3 -c 'import numpy; numpy.save("x.npy", numpy.random.default_rng(0).normal(size=(1, 3, 16, 16)))'
cp x.npy samples
