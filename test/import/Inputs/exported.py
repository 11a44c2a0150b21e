"""Networks in PyTorch, as codecs, super-resolution and classifiers write them."""

import torch
from torch import nn
from torch.nn import functional as F


def conv(inputs, outputs, kernel=3, stride=1, **more):
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, **more)


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class Gate(nn.Sequential):
    def forward(self, x):
        return x * super().forward(x).expand_as(x)


class Apply(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


class Gdn(nn.Module):
    """Its parameters are kept as square roots with a lower bound, so the import must fold them."""

    def __init__(self, channels, inverse=False):
        super().__init__()
        self.beta = nn.Parameter(torch.rand(channels) + 0.3)
        self.gamma = nn.Parameter(torch.rand(channels, channels) / 8 + torch.eye(channels) / 3)
        self.register_buffer("bound", torch.tensor([1e-3]))
        self.inverse = inverse

    def forward(self, x):
        beta, gamma = (torch.max(each, self.bound) ** 2 for each in (self.beta, self.gamma))
        norm = F.conv2d(x**2, gamma.reshape(x.size(1), x.size(1), 1, 1), beta)
        return x * (torch.sqrt(norm) if self.inverse else torch.rsqrt(norm))


def codec():
    def up(outputs):
        return nn.ConvTranspose2d(8, outputs, 5, 2, 2, 1)

    attention = Apply(lambda x, a, b: x + a(x) * torch.sigmoid(b(x)), conv(8, 8), conv(8, 8, 1))
    halves = Apply(lambda x: torch.cat([x.chunk(2, 1)[1].abs(), x.chunk(2, 1)[0].exp()], 1))
    analysis = conv(3, 8, 5, 2), Gdn(8), conv(8, 8, 5, 2), attention, halves
    return nn.Sequential(*analysis, up(8), Gdn(8, inverse=True), up(3), nn.Hardtanh(-0.5, 0.5))


def super_resolution():
    def dense(x, first, second):
        return x + 0.2 * second(torch.cat([x, F.leaky_relu(first(x), 0.2)], 1))

    attention = Gate(nn.AdaptiveAvgPool2d(1), conv(8, 4, 1), nn.ReLU(), conv(4, 8, 1), nn.Sigmoid())
    body = nn.Sequential(
        nn.utils.parametrizations.weight_norm(conv(3, 8, padding_mode="reflect")),
        nn.PReLU(8),
        Apply(dense, conv(8, 8), conv(16, 8)),
        Residual(conv(8, 8), nn.GELU(), attention),
        conv(8, 12),
        nn.PixelShuffle(2),
    )
    return Apply(lambda x, net: net(x) + F.interpolate(x, scale_factor=2, mode="bicubic"), body)


def anchored():
    body = nn.Sequential(nn.PixelUnshuffle(2), conv(12, 8), nn.SiLU(), nn.Upsample(scale_factor=2))
    return Apply(
        lambda x, net, last: F.pixel_shuffle(last(net(x)) + x.repeat(1, 4, 1, 1), 2),
        body,
        conv(8, 12),
    )


def unet():
    def forward(x, first, low, last):
        skip = first(F.pad(x, (1, 1, 1, 1), mode="replicate"))
        y = F.interpolate(low(skip), scale_factor=2, mode="bilinear", align_corners=True)
        half = F.interpolate(skip, scale_factor=0.5, mode="bilinear")
        y = y + F.interpolate(half, size=skip.shape[2:], mode="bilinear")
        return last(torch.cat([skip, y], 1))

    low = nn.Sequential(nn.MaxPool2d(2), conv(8, 8), nn.GroupNorm(2, 8), nn.Mish())
    return Apply(forward, nn.Conv2d(3, 8, 3), low, nn.Sequential(conv(16, 2), nn.Softmax(1)))


def classifier():
    def shuffle(x):
        n, c, h, w = x.shape
        return x.view(n, 2, c // 2, h, w).transpose(1, 2).reshape(n, c, h, w)

    def last(x, norm, mlp):
        return x + mlp(norm(x.permute(0, 2, 3, 1))).permute(0, 3, 1, 2)

    squeeze = Gate(Apply(lambda x: x.mean((2, 3), keepdim=True)), conv(16, 16, 1), nn.Hardsigmoid())
    mlp = nn.Sequential(nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 16))
    return nn.Sequential(
        conv(3, 16, stride=2),
        nn.BatchNorm2d(16),
        nn.Hardswish(),
        nn.MaxPool2d(3, 2, ceil_mode=True),
        Residual(conv(16, 16, groups=16), nn.ReLU6(), squeeze, Apply(shuffle)),
        Apply(last, nn.LayerNorm(16), mlp),
        nn.AvgPool2d(3, 1, 1),
        nn.AdaptiveAvgPool2d(2),
        nn.Flatten(),
        nn.Dropout(),
        nn.Linear(64, 10),
    )


class Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = conv(inputs, outputs, 3, stride, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = conv(outputs, outputs, bias=False), nn.BatchNorm2d(outputs)
        shortcut = conv(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential(*(shortcut if stride > 1 else ()))

    def forward(self, x):
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


class ResNet18(nn.Module):
    """With the names of timm's checkpoints."""

    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = conv(3, 64, 7, 2, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(max(64, width // 2), width), Block(width, width))
            for width in (64, 128, 256, 512)
        )
        self.fc = nn.Linear(512, 1000)

    def forward(self, x):
        x = F.max_pool2d(self.bn1(self.conv1(x)).relu(), 3, 2, 1)
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(F.adaptive_avg_pool2d(x, 1).flatten(1))
