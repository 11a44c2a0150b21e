"""The process that holds PyTorch. The peers' scripts must be on PYTHONPATH.

    gpu_peers.py JOB    fills the compilers' caches for one job, and reports nothing
    gpu_peers.py        reads a job from each line of input, and answers with a line of JSON

A job is a twin's name, or `int8:` and a layer's name.
"""

import ctypes
import json
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from gpu_networks import NETWORKS, TO_PIXELS, Conv, Residual

# These exist only on the machine that measures, so the type checker is not shown them.
torch: Any = import_module("torch")
model_peers: Any = import_module("model_peers")
torch_peers: Any = import_module("torch_peers")


def modules(channels: int, layers: Sequence[Conv | Residual]) -> list[Any]:
    """Uses the peers' own layers wherever they have one: those are the ways cuDNN runs fastest."""
    nn, made = torch.nn, []
    for layer in layers:
        if isinstance(layer, Residual):
            made.append(model_peers.Residual(*modules(channels, layer.body)))
            continue
        shape = channels, layer.channels, layer.kernel
        if layer == TO_PIXELS:
            made.append(torch_peers.SubPixel(channels))
        else:
            fused = layer.activation == "relu" and not layer.transposed
            if fused:
                made.append(model_peers.ConvRelu(*shape))
                made[-1].stride = (layer.stride, layer.stride)
            elif layer.transposed:
                pads = layer.kernel // 2, layer.stride - 1
                made.append(nn.ConvTranspose2d(*shape, layer.stride, *pads))
            else:
                made.append(nn.Conv2d(*shape, layer.stride, layer.kernel // 2))
            if layer.activation == "relu" and not fused:
                made.append(nn.ReLU(True))
            if layer.activation == "leaky":
                made.append(nn.LeakyReLU(0.01, True))
            if layer.shuffle > 1:
                made.append(nn.PixelShuffle(layer.shuffle))
        channels = layer.channels // layer.shuffle**2
    return made


def twin(name: str) -> tuple[Callable[[], list[Any]], tuple[int, ...]]:
    if name not in NETWORKS:
        return model_peers.TWINS[name]
    network = NETWORKS[name]
    return lambda: modules(network.channels, network.layers), (network.channels, *network.sides)


def time_int8(name: str) -> dict[str, Any]:
    cudnn_int8: Any = import_module("cudnn_int8")
    torch.backends.cudnn.benchmark = False  # or it would tune its check in double precision
    torch.zeros(1, device="cuda")
    handle = ctypes.c_void_p()
    cudnn_int8.check(cudnn_int8.lib.cudnnCreate(ctypes.byref(handle)))
    channels, height, width = twin(name)[1]
    times = cudnn_int8.measure(handle, height, width, channels, channels, 3)
    if not times:
        raise RuntimeError("cuDNN supports none of the plans that it proposed")
    return {"us": min(times), "plans": len(times)}


def time_job(job: str) -> dict[str, Any]:
    if job.startswith("int8:"):
        return time_int8(job.removeprefix("int8:"))
    versions = f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}"
    return model_peers.measure(job, *twin(job)) | {"versions": versions}


def warm(job: str) -> None:
    if job.startswith("int8:"):
        time_job(job)
        return
    # The same module and input as model_peers.measure compiles, so the caches' keys are the same.
    torch.backends.cudnn.allow_tf32 = False
    layers, shape = twin(job)
    net = torch.nn.Sequential(*layers()).cuda().to(memory_format=torch_peers.CL).eval().half()
    torch.compile(net, dynamic=False)(torch_peers.images((1, *shape), torch.half)[0])
    torch.cuda.synchronize()


def serve() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the libraries print must not pass for an answer
    import_module("torch._inductor.compile_fx")  # slow, and best done while waiting for a job
    for line in sys.stdin:
        try:
            answer = time_job(line.strip())
        except Exception as error:
            traceback.print_exc()
            answer = {"error": f"{type(error).__name__}: {error}"[:600]}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    if len(sys.argv) > 1:
        warm(sys.argv[1])
    else:
        serve()
