import gymnasium as gym
import numpy as np
import pytest
import torch

import guiderail
from guiderail.agents.perceptors import (
    AutoencodingPerceptor,
    Categorical,
    Dynamics,
    Gaussian,
    Mirror,
    Perceptor,
    ProgramError,
    ProgramPolicy,
    Update,
    train,
)
from guiderail.agents.perceptors import task_programs as programs
from guiderail.agents.perceptors.collecting import Collector
from guiderail.agents.perceptors.critic import estimate_advantages


class Lamps(gym.Env):
    """Red lights one of three columns, and green one of two rows. The answer depends on which."""

    observation_space = gym.spaces.Box(0, 255, (8, 12, 3), np.uint8)
    action_space = gym.spaces.Discrete(3)

    def __init__(self, asked="column"):
        self.asked = asked

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.column, self.row = self.np_random.integers((3, 2))
        return self.image(self.column, self.row), {}

    @staticmethod
    def image(column, row):
        image = np.zeros((8, 12, 3), np.uint8)
        image[:, 4 * column : 4 * column + 4, 0] = image[4 * row : 4 * row + 4, :, 1] = 255
        return image

    def step(self, action):
        wanted = (self.column + 1 + self.row * (self.asked == "both")) % 3
        return self.image(self.column, self.row), float(action == wanted), True, False, {}


def lamps(asked="column", mode="SameStep"):
    return gym.vector.SyncVectorEnv([lambda: Lamps(asked)] * 16, autoreset_mode=mode)


def next_one(symbols):
    return (symbols.sum() + 1) % 3


QUICK = Update(length=8, batches=2, learning_rate=5e-3)
ALL_IMAGES = np.array([Lamps.image(column, row) for column in range(3) for row in range(2)])


def read(perceptor):
    policy = ProgramPolicy(perceptor, next_one)
    policy.predict(ALL_IMAGES)
    return policy.symbols


@pytest.fixture(scope="module")
def columns():
    perceptor = Perceptor(lamps(), Categorical(column=3))
    train(perceptor, next_one, lamps(), 2000, update=QUICK)
    return perceptor


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
@pytest.mark.parametrize("method", ["clipped", "reinforce"])
def test_reward_alone_teaches_the_symbols_that_the_program_needs(method, mode):
    envs = lamps(mode=mode)
    perceptor = Perceptor(envs, Categorical(column=3))
    curve = train(
        perceptor, next_one, envs, 4000, update=QUICK.model_copy(update={"method": method})
    )
    assert read(perceptor)[:, 0].tolist() == [0, 0, 1, 1, 2, 2]
    assert curve[0][1] < 0.6 < 0.9 < curve[-1][1]
    assert curve[-1][0] <= 4000


def test_a_stacked_autoencoder_learns_only_what_is_new_and_draws_it(columns, tmp_path):
    before = {name: tensor.clone() for name, tensor in columns.state_dict().items()}
    stacked = AutoencodingPerceptor(lamps(), Categorical(row=2), below=columns)
    train(stacked, next_one, lamps("both"), 5000, update=QUICK)
    symbols = [[column, row] for column in range(3) for row in range(2)]
    assert read(stacked).tolist() == symbols
    torch.testing.assert_close(columns.state_dict(), before, rtol=0, atol=0)
    assert np.abs(stacked.imagine(symbols).astype(int) - ALL_IMAGES).mean() < 10
    with pytest.raises(ValueError, match="column 0 to 2"):
        stacked.imagine([3, 0])

    stacked.save(tmp_path / "stacked.npz")
    loaded = AutoencodingPerceptor(lamps(), Categorical(row=2), below=columns, seed=1)
    loaded.load(tmp_path / "stacked.npz")
    np.testing.assert_array_equal(loaded.imagine(symbols), stacked.imagine(symbols))
    with pytest.raises(ValueError, match="another network"):
        Perceptor(lamps(), Categorical(row=2)).load(tmp_path / "stacked.npz")


def test_a_program_object_has_its_own_memory_in_each_episode(columns):
    class Counter:
        calls = 0

        def __call__(self, symbols):
            self.calls += 1
            return self.calls % 3

    policy, two = ProgramPolicy(columns, Counter()), ALL_IMAGES[:2]
    starts = ([True, True], [False, False], [True, False])
    actions = [policy.predict(two, episode_start=np.array(each))[0].tolist() for each in starts]
    assert actions == [[1, 1], [2, 2], [1, 0]]
    assert policy.predict(two[0])[0] == 1


def fails_on_two(symbols):
    symbols -= 2
    return 0 // int(symbols[0])


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (fails_on_two, r"raised ZeroDivisionError.* on the symbols column=2"),
        (lambda symbols: 3 * (symbols[0] == 1), r"returned .*3.* not in Discrete\(3\).* column=1"),
        (lambda symbols: 0.5, r"returned 0.5, .* column=\d"),
        (lambda symbols: None, r"returned None, .* column=\d"),
        (lambda symbols: [0, 1], r"returned \[0, 1\], .* column=\d"),
    ],
)
def test_a_faulty_program_stops_training_and_shows_its_symbols(program, message):
    with pytest.raises(ProgramError, match=message):
        train(Perceptor(lamps(), Categorical(column=3)), program, lamps(), 2000)


def cartpoles(count=4, **options):
    pixels = {"obs_mode": "pixels", "image_size": (24, 96)}
    return gym.make_vec("guiderail/CartPole-v0", count, **pixels, **options)


STATE = {"x": 0.5, "v": 0.5, "angle": 0.05, "spin": 0.25}


@pytest.mark.parametrize("options", [{}, {"obs_mode": "pixels"}])
def test_other_observations_than_it_was_trained_on_are_refused(options):
    policy = ProgramPolicy(Perceptor(cartpoles(), Gaussian(**STATE)), programs.balance)
    with pytest.raises(ValueError, match="check obs_mode"):
        guiderail.evaluate(policy, "guiderail/CartPole-v0", 2, **options)


@pytest.mark.parametrize("action", [1.5, np.nan])
def test_a_continuous_action_outside_its_space_is_not_clipped_in_silence(action):
    envs = cartpoles()
    with pytest.raises(ProgramError, match=r"x=\S+, v=\S+, angle=\S+, spin=\S+, having been told"):
        train(Perceptor(envs, Gaussian(**STATE)), lambda symbols, told: action, envs, 1000)


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_training_sees_each_step_as_the_policy_did_when_it_acted(mode):
    envs = cartpoles(autoreset_mode=mode, max_episode_steps=7)
    perceptor = Perceptor(envs, Gaussian(**STATE), history=5)
    torch.nn.init.normal_(perceptor.head.weight, std=0.1)
    perceptor.symbols.log_noise.data[:] = -30
    collector = Collector(ProgramPolicy(perceptor, programs.balance), envs, seed=0)
    for _ in range(3):
        rollout = collector.collect(10)
        again = perceptor.symbols(perceptor(perceptor.inputs(rollout.sequence))).mode
        torch.testing.assert_close(again, rollout.symbols, atol=1e-4, rtol=0)
        assert rollout.ended.any()
        assert (rollout.rewards == rollout.real).all()
        assert rollout.sequence.ages[rollout.real].max() <= 6
        perceptor.encoder.first.weight.data += 0.01


def test_the_true_state_has_no_dynamics_loss_and_a_stretched_one_has():
    class Telling(gym.vector.VectorWrapper):
        def reset(self, **options):
            return self.env.reset(**options)[0], {"truth": self.env.truth()}

        def step(self, actions):
            return *self.env.step(actions)[:4], {"truth": self.env.truth()}

    envs = Telling(cartpoles())
    perceptor = Perceptor(envs, Gaussian(**STATE))
    rollout = Collector(ProgramPolicy(perceptor, programs.balance), envs, seed=0).collect(60)
    true, loss = perceptor.symbols.encode(rollout.true_symbols), Dynamics(programs.balance_model)
    assert rollout.ended.any()
    assert loss(perceptor, rollout, true) < 0.05 * loss(perceptor, rollout, 1.5 * true)
    assert Mirror()(perceptor, rollout, torch.ones_like(true)) == 1


def test_with_no_decay_an_advantage_is_the_return_less_the_baseline():
    class Rollout:
        terminated = ended = torch.tensor([[False, False, True, False, True]])

    rewards, values = torch.tensor([[1.0, 2, 4, 8, 16]]), torch.tensor([[5.0, 4, 3, 2, 1]])
    returns = torch.tensor([[1 + 1 + 1, 2 + 2, 4, 8 + 8, 16]])
    torch.testing.assert_close(
        estimate_advantages(rewards, values, Rollout, 0.5, 1), returns - values
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Categorical(), "at least one symbol"),
        (lambda: Categorical(x=1), "'x' must have from 2"),
        (lambda: Gaussian(x=0), "scale of 'x'"),
        (lambda: Perceptor(gym.make("guiderail/CartPole-v0"), Gaussian(x=1)), "uint8 image"),
        (lambda: Perceptor(Lamps(), Gaussian(x=1), history=0), "history must be"),
        (
            lambda: Perceptor(Lamps(), Gaussian(x=1), below=Perceptor(Lamps(), Gaussian(y=1))),
            "must be trained",
        ),
        (lambda: train(Perceptor(Lamps(), Gaussian(x=1)), next_one, Lamps(), 9999), "vector env"),
        (lambda: train(Perceptor(Lamps(), Gaussian(x=1)), next_one, lamps(), 10), "two rollouts"),
        (lambda: train(Perceptor(Lamps(), Gaussian(x=1)), "up", lamps(), 9999), "callable"),
        (lambda: train(Perceptor(Lamps(), Gaussian(x=1)), abs, cartpoles(), 9999), "other spaces"),
        (lambda: Update(method="ppo"), "'clipped' or 'reinforce'"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
