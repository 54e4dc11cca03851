"""Imitate the pendulum's expert from a Minari dataset, by its nearest neighbours.

guiderail demos pendulum --episodes 100
python examples/from_minari.py
"""

import minari
import numpy as np
from scipy.spatial import KDTree

import guiderail


def main() -> None:
    dataset = minari.load_dataset("guiderail/pendulum/expert-v0")
    observations = np.concatenate([episode.observations[:-1] for episode in dataset])
    actions = np.concatenate([episode.actions for episode in dataset])
    scale = observations.std(axis=0)
    tree = KDTree(observations / scale)

    def policy(observation: np.ndarray) -> np.ndarray:
        return actions[tree.query(observation / scale)[1]]

    scores = guiderail.evaluate(policy, dataset.recover_environment().spec.id, episodes=20)
    print({name: round(values.mean().item(), 2) for name, values in scores.items()})


if __name__ == "__main__":
    main()
