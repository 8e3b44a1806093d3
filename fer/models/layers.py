"""Pieces that several models share."""

from itertools import pairwise
from typing import Annotated

import torch
from pydantic import Field
from torch import nn

Dropout = Annotated[float, Field(ge=0, lt=1)]


def dense_layers(inputs: int, hidden: list[int], dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise([inputs, *hidden]):
        layers += [he_init(nn.Linear(before, after)), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers)


def he_init(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    """torch's default shrinks the signal at each ReLU, which stalls layers without batch norm."""
    nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
    return layer


def channels_last(network: nn.Module) -> None:
    """The layout that both oneDNN and tensor cores convolve fastest. It outlasts loading."""
    network.to(memory_format=torch.channels_last)
