"""A PyTorch network learns a picture, and each step's output is shown without leaving the GPU."""

import torch
from torch import nn
from vispy_window import animate, open_view

from gpubaton.vispy import Image

torch.set_default_device("cuda")
axis = torch.linspace(-3, 3, 384)
xy = torch.stack(torch.meshgrid(axis, axis, indexing="xy"), -1)
swirl = 3 * torch.atan2(xy[..., :1], xy[..., 1:]) + 3 * xy.norm(dim=-1, keepdim=True)
target = 0.5 + 0.5 * torch.sin(swirl + torch.tensor([0.0, 2.0, 4.0]))

layers = [part for width in (2, 128, 128) for part in (nn.Linear(width, 128), nn.GELU())]
model = nn.Sequential(*layers, nn.Linear(128, 3), nn.Sigmoid())
optimizer = torch.optim.Adam(model.parameters(), 1e-2)

view = open_view("panzoom")
image = Image(target, parent=view.scene)
view.camera.aspect = 1
view.camera.set_range()


def step() -> None:
    output = model(xy)
    image.set_data(output)  # one device copy; it needs no detach() or cpu()
    optimizer.zero_grad()
    nn.functional.mse_loss(output, target).backward()
    optimizer.step()


animate(view, step)
