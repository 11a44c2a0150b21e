"""Files made without the product, by Pillow, NumPy and a few lines of Python."""

import hashlib
import io
import json
from pathlib import Path

import numpy as np
from programs import ProgramTest, identity

SEED = 20
print("seed", SEED)
random = np.random.default_rng(SEED)
RUN = ("waiops", "run", "--device", "interp", "g.json")


def noise(*shape, bits=8):
    return random.integers(0, 2**bits, shape, np.uint8 if bits == 8 else np.uint16)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def planes(image):
    """(C, H, W), of a picture or of an (H, W, C) array."""
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)


def digest(*tensors):
    words = [np.array(part, "<i8").tobytes() for x in tensors for part in (x.shape, x)]
    return hashlib.sha256(b"".join(words)).hexdigest()


def passing(hi=255, **channels):
    """A graph whose outputs are its inputs."""
    inputs = [{"name": name, "channels": n, "lo": 0, "hi": hi} for name, n in channels.items()]
    return {"format": "waiops/1", "inputs": inputs, "ops": [], "outputs": list(channels)}


def y4m(frames, colour, tags="F30000:1001 Ip A1:1", frame=b"FRAME\n"):
    """A frame is luma as (1, H, W), and then any chroma."""
    _, height, width = frames[0][0].shape
    header = f"YUV4MPEG2 W{width} H{height} {tags}{colour and ' C'}{colour}\n".encode()
    return header + b"".join(frame + b"".join(x.tobytes() for x in each) for each in frames)


class MediaTest(ProgramTest):
    def gives(self, wanted, name, content, *flags, hi=255, **more):
        """The file gives that tensor to an input with its channels."""
        self.write("g.json", identity(len(wanted), 0, hi, **more))
        done = self.call(*RUN, "-i", self.write(name, content), "-o", "got.npy", *flags)
        np.testing.assert_array_equal(np.load("got.npy"), wanted)
        Path("got.npy").unlink()
        return done

    def needs(self, flag, cause, wanted, name, content, *flags, code="model_mismatch"):
        """The refusal names the cause and the flag, and the flag settles it."""
        self.write("g.json", identity(len(wanted), 0, 255))
        pattern = f"{code} at input:0: .*{cause}.*{flag}"
        self.fails(3, pattern, *RUN, "-i", self.write(name, content), "-o", "got.npy", *flags)
        self.gives(wanted, name, content, *flag.split(), *flags)

    def rejects(self, status, pattern, name, content, channels=1):
        self.write("g.json", identity(channels, 0, 255))
        self.fails(status, pattern, *RUN, "-i", self.write(name, content), "-o", "got.npy")

    def benchmarked(self, *arguments):
        command = ("waiops", "bench", "--device", "interp", "--time", "0", "--json", "g.json")
        return json.loads(self.call(*command, *arguments).stdout)["digest"]
