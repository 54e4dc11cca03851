"""What a trained gate makes of the demonstrations, kept with the network for `describe`."""

import numpy as np
import torch

from guiderail.agents.switching.network import SwitchingDensityNetwork
from guiderail.agents.switching.steps import Steps

_SPAN = (0.01, 0.99)  # quantiles


@torch.no_grad()
def summarise(network: SwitchingDensityNetwork, steps: Steps) -> None:
    """Number the modes by when they tend to apply, and note where they do and what follows."""
    count, chunks = network.design.modes, steps.chunks()
    modes = network.gate_of(steps).argmax(dim=1)
    times = torch.stack([steps.time[modes == mode].double().mean() for mode in range(count)])
    order = times.argsort()
    for parameter in (network.weights, network.log_noise, *network.gate_head.parameters()):
        parameter[:] = parameter[order]
    network.intervals[:] = network.intervals[:, order]
    modes = order.argsort()[modes]

    before = torch.where(steps.time == 0, count, modes.roll(1))
    pairs = (before * count + modes).bincount(minlength=network.transitions.numel())
    network.transitions[:] = pairs.reshape(-1, count)

    features = torch.cat([network.features(chunk.context) for chunk in chunks])
    rows_of = {mode: modes == mode for mode in modes.unique().tolist()}
    for mode, rows in rows_of.items():
        network.typical_states[mode] = steps.states[rows, -1].median(dim=0).values
        network.typical_features[mode] = features[rows].mean(dim=0)
    if network.ranges.numel():
        for mode, rows in (rows_of | {count: modes >= 0}).items():
            spans = np.quantile(steps.observations[rows].double().numpy(), _SPAN, axis=0)
            network.ranges[mode] = torch.from_numpy(spans)
