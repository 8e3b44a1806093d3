"""The island loss of Cai et al., 2018: features near their class's centre, centres far apart."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class IslandLoss(nn.Module):
    centres: Tensor

    def __init__(self, classes: int, size: int, spread_weight: float, centre_rate: float) -> None:
        super().__init__()
        self.spread_weight, self.centre_rate = spread_weight, centre_rate
        # A buffer: centres follow their own rule, not the optimiser. Zeros would have no angle.
        self.register_buffer("centres", torch.randn(classes, size))

    def forward(self, features: Tensor, classes: Tensor) -> Tensor:
        """1/2 sum |x - c_y|^2 + spread_weight * sum over j != k of (cos(c_j, c_k) + 1)"""
        pull = (features - self.centres[classes]).square().sum() / 2
        directions = functional.normalize(self.centres)
        spread = (directions @ directions.T + 1).fill_diagonal_(0).sum()
        return pull + self.spread_weight * spread

    @torch.no_grad()
    def move_centres(self, features: Tensor, classes: Tensor) -> None:
        members = functional.one_hot(classes, len(self.centres)).T.float()  # (classes, batch)
        counts = members.sum(1, keepdim=True)
        pull = (counts * self.centres - members @ features) / (1 + counts)
        directions = functional.normalize(self.centres)
        others = directions.sum(0) - directions
        sideways = others - (others * directions).sum(1, keepdim=True) * directions
        push = sideways / self.centres.norm(dim=1, keepdim=True).clamp(min=1e-6)
        self.centres -= self.centre_rate * (pull + self.spread_weight / (len(members) - 1) * push)
