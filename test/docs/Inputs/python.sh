/usr/bin/python3 test/python/Inputs/onnx_models.py .
mkdir pictures
python3 -c 'import numpy; numpy.save("pictures/grey.npy", numpy.full((3, 8, 8), 128))'
BUILD=$(readlink build) source test/python/Inputs/offline-pip.sh
