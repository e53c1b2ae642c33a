"""From arguments to a checked plan. Whatever can be refused is refused here, before anything moves."""

import secrets
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel

from rohil.arguments import Arguments, Mode, Robot, TeleopName
from rohil.runs import Run, RunSettings, check_fits, timestamp
from rohil_calibration.calibration import load_calibration
from rohil_policies.data.tensors import read_arrays
from rohil_policies.hil.recipes import RECIPES, Recipe, Training
from rohil_policies.hil.restart import roll_back
from rohil_sim.lighting.conditions import Lighting, load_lights
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_sim.scenes import scene_for
from rohil_workcell.assembly.jobs import TASK as ASSEMBLY
from rohil_workcell.bench import Bench, load_bench
from rohil_workcell.devices import Mount
from rohil_workcell.errors import InputError
from rohil_workcell.files import read_yaml, unknown
from rohil_workcell.task import Task, load_task

CLASSIFIER_FILE = "classifier.safetensors"
CLASSIFIER_FOLDER = Path("classifier")
"""Where a run that is to be carried elsewhere keeps its own."""
ATTENDED = ("spacemouse", "keyboard", "console")


class Setup(BaseModel, frozen=True):
    """Which devices to open, and for what task."""

    robot: Robot
    robot_ip: str | None
    teleop: TeleopName
    task: Task
    bench: Bench
    seed: int
    lighting: str | None = None
    """What the user called the lights."""
    lights: dict[str, Lighting] = {}
    """By name. The simulator starts under the first, or with none under its source light."""
    shift: float = 0
    simulator: Simulator = MUJOCO

    @property
    def attended(self) -> bool:
        return self.teleop in ATTENDED

    @property
    def cameras(self) -> list[str]:
        """Those to open: the task's, and with markers to find, every calibrated one."""
        for_markers = [name for name, camera in self.bench.cameras.items() if camera.calibration and self.bench.markers]
        return list(dict.fromkeys([*self.task.cameras, *for_markers]))

    def is_stepped(self, realtime: bool) -> bool:
        """A robot or a person needs real time, whatever is asked."""
        return self.robot == "sim" and not (self.attended or realtime)

    def mounts(self) -> dict[str, Mount]:
        """From the calibration; without one, a simulator knows where its cameras are and a robot does not."""
        mounts = {}
        for name in self.cameras:
            camera, calibration = self.bench.cameras[name], load_calibration(name, self.bench.cameras[name])
            built = self.bench.simulation.cameras[name].pose.pose if self.robot == "sim" else None
            mounts[name] = Mount(camera.mount, calibration.pose if calibration else built, camera.exposure_us)
        return mounts


class GraphSetup(Setup, frozen=True):
    """What the devices' nodes need of any launch's plan."""

    stepped: bool
    """Simulated time passes only when the actor asks."""


class Plan(GraphSetup, frozen=True):
    """What every process of one launch agrees on."""

    mode: Mode
    run: Path
    training: Training
    steps: int
    episodes: int | None
    checkpoint: int | None
    as_json: bool = False
    remote: bool = False
    """The learner is on another computer."""


def make_setup(arguments: Arguments, task: Task, bench: Bench | None = None, seed: int = 0) -> Setup:
    """`bench` stands in for the arguments' file, and `seed` serves where they give none."""
    real = arguments.robot == "real"
    if real and (arguments.lighting is not None or arguments.shift is not None):
        raise InputError("lighting and shift are for the simulator, but robot is real; drop them")
    if arguments.shift is not None and arguments.lighting is None:
        raise InputError("shift is given, but no lighting to shift to; name one, or drop the shift")
    teleop = arguments.teleop or ("spacemouse" if real else "scripted")
    if real and teleop not in ATTENDED:
        raise InputError(f"teleop is {teleop}; a real robot needs a person, at spacemouse, keyboard or console")
    if real and not arguments.robot_ip:
        raise InputError("robot_ip is missing; a real robot has no default address")
    if real and not arguments.bench:
        raise InputError("bench is missing; a real robot needs its task frame and camera serials")
    if arguments.robot_ip and not real:
        raise InputError("robot_ip is given, but robot is sim; set robot to real or drop the address")
    bench = bench or load_bench(arguments.bench)
    seed = seed if arguments.seed is None else arguments.seed
    simulator = Simulator(sim=arguments.sim, python=arguments.python, device=arguments.device)
    if real and not simulator.is_native:
        raise InputError("sim and python are for the simulator, but robot is real; drop them")
    setup = Setup(
        robot=arguments.robot,
        robot_ip=arguments.robot_ip,
        teleop=teleop,
        task=task,
        bench=bench,
        seed=seed,
        simulator=simulator,
    )
    check_devices(setup, arguments.bench)
    simulator.check(bench.simulation)
    if arguments.lighting is None:
        return setup
    lights, shift = load_lights(arguments.lighting), 1.0 if arguments.shift is None else arguments.shift
    name = next(iter(lights)) if len(lights) == 1 else arguments.lighting.strip().lower()
    return setup.model_copy(update={"lighting": name, "lights": lights, "shift": shift})


def check_devices(setup: Setup, bench_file: Path | None) -> None:
    """Refuse a bench that lacks what the task needs."""
    bench, where, real = setup.bench, bench_file or "the simulator's bench", setup.robot == "real"
    for name in setup.cameras:
        camera = bench.cameras.get(name)
        if camera is None:
            raise InputError(f"{where}: cameras.{name} is missing; task {setup.task.name} looks through it")
        if real and not (camera.serial or camera.recording):
            raise InputError(f"{where}: cameras.{name}.serial is missing; a real camera needs it")
        if not real and name not in bench.simulation.cameras:
            raise InputError(f"{where}: simulation.cameras.{name} is missing; a simulated camera needs it")
    setup.mounts()  # Loads each calibration, which refuses another camera's.
    if bench.markers and not any(camera.calibration for camera in bench.cameras.values()):
        raise InputError(f"{where}: markers need a camera with a calibration")
    if not real and setup.task != ASSEMBLY:
        scene_for(setup.task)
    for library in ["franky", "pyrealsense2"] * real + ["pyspacemouse"] * (setup.teleop == "spacemouse"):
        if find_spec(library) is None:
            raise InputError(f"{library} is not installed; install rohil with its `hardware` extra")


def make_plan(arguments: Arguments, *, blind: bool = False, light_sets: bool = False) -> Plan:
    """Also makes the run folder, or brings it up to date, once all has been checked."""
    learning = arguments.mode in ("train", "record")
    if not learning and (arguments.source or not arguments.run):
        raise InputError(f"mode {arguments.mode} takes its policy from run, which must be given, and not from `from`")
    resumes = arguments.run is not None and (Run.exists(arguments.run) or not learning)
    if resumes and arguments.source:  # The same command again: `from` and its checkpoint have done their work.
        arguments = arguments.model_copy(update={"source": None, "checkpoint": None})
    earlier_path = arguments.run if resumes else arguments.source
    earlier = Run.open(earlier_path) if earlier_path else None

    task = _choose_task(arguments, earlier, blind)
    simulated_bench = earlier.bench if earlier and earlier.settings.robot == "sim" and not arguments.bench else None
    setup = make_setup(arguments, task, simulated_bench, earlier.settings.training.seed if earlier else 0)
    if len(setup.lights) > 1 and not light_sets:
        names = ", ".join(setup.lights)
        raise InputError(f"lighting {setup.lighting} is a set, which only `rohil eval` takes; name one of {names}")
    _check_reward(setup, learning)
    run = Run(arguments.run or new_folder(task.name), _settings(arguments, setup, earlier, resumes), task, setup.bench)
    plan = Plan(
        **dict(setup),
        mode=arguments.mode,
        run=run.path,
        training=run.settings.training,
        steps=(task.steps if arguments.steps is None else arguments.steps) * run.settings.training.recipe.online,
        episodes=arguments.episodes,
        checkpoint=None if learning else arguments.checkpoint,
        stepped=setup.is_stepped(arguments.realtime),
    )
    if not learning:
        read_arrays(run.folder.checkpoint(arguments.checkpoint), "checkpoint")
        return plan
    _check_can_learn(plan, arguments, earlier)
    if resumes and earlier:
        _resume(run, earlier, plan, arguments.checkpoint)
    else:
        run.create(earlier, arguments.checkpoint)
    return plan


def _choose_task(arguments: Arguments, earlier: Run | None, blind: bool) -> Task:
    task = earlier.task if earlier and not arguments.task else load_task(arguments.task or "usb_insertion")
    if blind:
        task = task.model_copy(update={"cameras": {}})
    if earlier:
        check_fits(task, earlier.task, earlier.path)
    return task


def _check_reward(setup: Setup, learning: bool) -> None:
    reward = setup.task.reward
    if reward.source == "button" and learning and not setup.attended:
        raise InputError(f"task {setup.task.name}: reward.source is button, which needs a person at the teleop")
    if reward.source == "classifier" and reward.classifier:
        if not (reward.classifier / CLASSIFIER_FILE).is_file():
            raise InputError(f"{reward.classifier}: no classifier there; make one with `rohil classifier`")
        read_arrays(reward.classifier / CLASSIFIER_FILE, "classifier")
        check_fits(setup.task, read_yaml(reward.classifier / "task.yaml", Task), reward.classifier)


def _settings(arguments: Arguments, setup: Setup, earlier: Run | None, resumes: bool) -> RunSettings:
    name = arguments.recipe or (earlier.settings.recipe if earlier else "default")
    if earlier and name != earlier.settings.recipe:
        raise InputError(f"{earlier.path}: made with recipe {earlier.settings.recipe}, not {name}")
    if earlier and resumes:
        return earlier.settings
    if not earlier and name not in RECIPES:
        raise InputError(unknown("recipe", name, RECIPES))
    recipe = earlier.settings.training.recipe if earlier else recipe_for(setup.task, name)
    training = Training(seed=setup.seed, recipe=recipe, inherited_steps=earlier.folder.tally().steps if earlier else 0)
    return RunSettings(robot=setup.robot, recipe=name, training=training)


def recipe_for(task: Task, name: str) -> Recipe:
    return RECIPES[name] if task.ends_in_place else RECIPES[name].without_a_place()


def _check_can_learn(plan: Plan, arguments: Arguments, earlier: Run | None) -> None:
    if arguments.checkpoint is not None and not earlier:
        raise InputError("checkpoint is given, but the run is new; name an existing run, or `from`")
    if earlier and (arguments.checkpoint is not None or earlier.path != plan.run):
        earlier.folder.checkpoint(arguments.checkpoint)
    demonstrations = earlier.folder.tally().demonstrations if earlier else 0
    if plan.teleop == "none" and (plan.mode == "record" or demonstrations < plan.task.demonstrations):
        raise InputError("teleop is none, but demonstrations are still to be recorded")


def _resume(run: Run, stored: Run, plan: Plan, roll_back_to: int | None) -> None:
    for key, given, made_with in (
        ("robot", plan.robot, stored.settings.robot),
        ("seed", plan.seed, plan.training.seed),
    ):
        if given != made_with:
            raise InputError(f"{run.path}: made with {key} {made_with}, not {given}; start a new run `from` it")
    folder = run.folder
    with folder.locked("actor"), folder.locked("learner"):
        folder.remove_partials()
        for path, kind in ((folder.learner, "learner"), (folder.features, "features")):
            if path.exists() or folder.checkpoints():
                read_arrays(path, kind)
        if roll_back_to is not None:
            steps = folder.tally(plan.training.inherited_steps).steps
            if plan.mode != "train" or steps >= plan.steps:
                raise InputError(f"{run.path}: a roll-back needs mode train and steps above the {steps} done")
            roll_back(folder, folder.checkpoint(roll_back_to), plan.training.recipe.updates_by(steps))
        run.store_changes(stored)


def new_folder(name: str) -> Path:
    """The random end keeps two launches in one second apart."""
    return Path("runs", f"{name}-{timestamp()}-{secrets.token_hex(2)}").absolute()
