"""A job's whole config: its components with all their values, and its other settings."""

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from owbench.classifiers import Balanced
from owbench.config.choices import Choice, Node, as_node, choose, parameters
from owbench.config.settings import SETTINGS, Settings, Threshold, checked_settings
from owbench.discovery import find, is_scikit_learns
from owbench.parameters import check_choice
from owbench.results.result import flatten
from owbench.words import suggest

if TYPE_CHECKING:
    from owbench.datasets.dataset import Recipe

# Settings as they were given: nested dictionaries, in which a component may have no more than its name.
Given = dict[str, Any]
# Dotted keys with their new values, such as {"reducer": "pca", "dim": 8, "distance.sigma": "auto"}.
Changes = dict[str, Any]

GROUPS = (
    *("dataset", "features", "reducer", "distance", "encoder", "classifier"),
    *("split", "metric", "perturbation"),
)
# What a method consists of, in the order of the pipeline.
METHOD_KEYS = ("features", "reducer", "dim", "encoder", "distance", "classifier")
CHAINS = ("features", "metric")
DEFAULT_DIM, DEFAULT_REDUCER = 5, "owda"
GRID = "tuning.grid."


@dataclass(frozen=True, kw_only=True)
class Config(Settings):
    """The settings of one job, checked and with every default filled in.

    Attributes
    ----------
    given : dict
        The settings as they were given.
    unused : dict
        The given keys that these components do not have, each with the reason.
    recipe : Recipe or None
        The steps of ``features=auto``. It is None until the data is read, and those steps are left out.
    is_uneven : bool or None
        Whether the training classes differ much in size, once the data is read.
    """

    dataset: Choice
    features: tuple[Choice, ...]
    reducer: Choice
    distance: Choice
    encoder: Choice
    classifier: Choice
    split: Choice
    metric: tuple[Choice, ...]
    perturbation: Choice | None
    given: Given
    unused: dict[str, str]
    recipe: "Recipe | None" = None
    is_uneven: bool | None = None

    @classmethod
    def resolve(cls, given: Given, dataset: Choice | None = None) -> "Config":
        """Check the given settings, and fill in the defaults. `dataset` replaces the one that they name."""
        unused: dict[str, str] = {}
        classifier = choose("classifier", given["classifier"], "classifier", unused)
        found, perturbation = classifier.component, given["perturbation"]
        # OWDA would spoil a classifier that makes its own features, and would show labels to a clusterer.
        is_clusterer = getattr(found.factory, "is_unsupervised", False)
        reducer = {"name": "none" if found.uses is None or is_clusterer else DEFAULT_REDUCER} | given[
            "reducer"
        ]
        metric = (
            {"name": "ari+nmi"} if is_clusterer and given["metric"] == {"name": "none"} else given["metric"]
        )
        if reducer["name"] == "none" and "name" not in given["reducer"]:
            reason = f"classifier={found.name} has no reducer unless you name one, as with reducer=owda."
            unused |= {f"reducer.{key}": reason for key in given["reducer"]}
            reducer = {"name": "none"}
        if perturbation["name"] == "none":
            reason = "It needs a perturbation, such as perturbation=noise."
            unused |= {f"perturbation.{key}": reason for key in perturbation if key != "name"}
            perturbation = None
        return cls(
            **vars(checked_settings(given)),
            distance=choose("distance", given["distance"], "distance", unused),
            encoder=choose("encoder", given["encoder"], "encoder", unused),
            split=choose("split", given["split"], "split", unused),
            dataset=dataset or choose("dataset", given["dataset"], "dataset", unused),
            features=_chain("features", given["features"], None, unused),
            reducer=choose("reducer", reducer, "reducer", unused),
            classifier=classifier,
            metric=_chain("metric", metric, (), unused),
            perturbation=perturbation and choose("perturbation", perturbation, "perturbation", unused),
            given=given,
            unused=unused,
        )

    def for_data(self, recipe: "Recipe | None", is_uneven: bool | None) -> "Config":
        """Settle what depends on the data: ``features=auto`` and ``classifier.class_weight=auto``."""
        unused, classifier = dict(self.unused), self.classifier
        features = _chain("features", self.given["features"], recipe, unused)
        if classifier.values.get("class_weight") == "auto":
            node = classifier.node | {"class_weight": "balanced" if is_uneven else None}
            classifier = choose("classifier", node, "classifier", {})
        settled = {"features": features, "classifier": classifier, "unused": unused}
        return replace(self, **settled, recipe=recipe, is_uneven=is_uneven)  # type: ignore[arg-type]

    def changed(self, changes: Changes) -> "Config":
        """Give another config. A component that replaces another starts from its own defaults."""
        if not changes:
            return self
        given, present = copy.deepcopy(self.given), self.as_dict(with_idle=True)
        for key in sorted(changes, key=lambda key: key.count(".")):
            if key in GROUPS and changes[key] not in (present[key]["name"], given[key].get("name")):
                given[key] = {}
            elif key == "reducer.distance":
                given["reducer"].pop("distance", None)
            put(given, key, changes[key])
        return Config.resolve(given, self.dataset).for_data(self.recipe, self.is_uneven)

    @cached_property
    def idle(self) -> set[str]:
        """The keys at the top that play no part in this job."""
        idle = {"distance", "encoder"} - {self.classifier.component.uses}
        idle |= {"dim"} if "n_components" not in self.reducer.component.defaults else set()
        idle |= {"threshold"} if self.threshold == Threshold() else set()
        return idle | ({"tuning"} if not self.tune and not self.validate else set())

    @property
    def recipe_steps(self) -> tuple[Choice, ...]:
        """The data set's own feature steps."""
        return _chain("features", {"name": "auto"}, self.recipe, {})

    @property
    def size(self) -> int | None:
        """The dimensions that the reducer keeps, or None if it has no such parameter."""
        return None if "dim" in self.idle else self.dim or DEFAULT_DIM

    def choices(self, kinds: Sequence[str] = GROUPS, with_idle: bool = False) -> Iterator[tuple[str, Choice]]:
        """Yield the dotted key and the choice of each component of these kinds that plays a part."""
        for kind in kinds:
            if kind not in GROUPS or (kind in self.idle and not with_idle):
                continue
            for choice in getattr(self, kind) if kind in CHAINS else filter(None, [getattr(self, kind)]):
                path = f"{kind}.{choice.short_name}" if kind in CHAINS else kind
                yield path, choice
                if choice.inner:
                    yield f"{path}.distance", choice.inner

    def fingerprint(self, keys: Sequence[str] = METHOD_KEYS, with_idle: bool = False) -> list[Any]:
        """Give all that can change a result among these keys, with the seed."""
        size = (self.dim if with_idle else self.size) if "dim" in keys else None
        return [self.seed, size, [(path, c.fingerprint) for path, c in self.choices(keys, with_idle)]]

    def as_dict(self, with_idle: bool = False) -> Given:
        """Write the config as nested dictionaries, by default with None for what plays no part."""
        values = asdict(Settings(**{key: getattr(self, key) for key in SETTINGS}))
        for kind in GROUPS:
            chosen = getattr(self, kind)
            values[kind] = _chain_node(chosen) if kind in CHAINS else chosen and chosen.node
        if self.recipe is None and "auto" in step_names(self.given["features"]):
            values["features"] = dict(self.given["features"])
        return values if with_idle else values | {"dim": self.size} | dict.fromkeys(self.idle)

    def build_classifier(self) -> Any:
        """Build the classifier, with the distance if it uses one."""
        extra = {} if "distance" in self.idle else {"distance": self.distance.build(self.seed)}
        values, component = dict(self.classifier.values), self.classifier.component
        weights, has_own = values.pop("class_weight", None), "class_weight" in component.defaults
        # scikit-learn's own weights favour rare classes less than the wrapper does, which all others share.
        is_wrapped = weights == "balanced" and (not has_own or is_scikit_learns(component.factory))
        if not has_own:
            check_choice("class_weight", weights, ("balanced", None))
        if is_wrapped:
            return Balanced(replace(self.classifier, values=values).build(self.seed, **extra))
        return self.classifier.build(self.seed, **extra)


def put(given: Given, key: str, value: Any) -> None:
    """Set a dotted key. Naming a component keeps the parameters that were already given for it."""
    if key.startswith(GRID):
        tuning = given["tuning"] = as_node(given.get("tuning"))
        tuning["grid"] = flatten(as_node(tuning.get("grid"))) | {key.removeprefix(GRID): value}
        return
    *parents, last = key.split(".")
    node = given
    for parent in parents:
        node[parent] = node = as_node(node.get(parent))
    if isinstance(node.get(last), dict):
        value = node[last] | as_node("none" if value is None and key in GROUPS else value)
    node[last] = value


def remove(tree: Any, key: str) -> None:
    """Take a dotted key out of nested dictionaries, if it is there."""
    if isinstance(tree, dict):
        tree.pop(key, None)
        first, _, rest = key.partition(".")
        remove(tree.get(first), rest)


def escaped(value: Any) -> Any:
    """Protect plain values from being resolved again."""
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def step_names(chain: Node) -> list[str]:
    """List the names in the node of a chain, such as ``{"name": "deltas+standardise"}``."""
    return [name for name in chain["name"].split("+") if name != "none"]


def _chain(kind: str, given: Node, recipe: "Recipe | None", unused: dict[str, str]) -> tuple[Choice, ...]:
    names, chain, known = step_names(given), [], set[str]()
    if recipe is None and "auto" in names:  # the keys can be checked only once all the steps are known
        for name in set(names) - {"auto"}:
            find(kind, name)
        return ()
    steps = [step for name in names for step in (recipe or () if name == "auto" else [(name, {})])]
    for name, preset in steps:
        key, own = name.rpartition(".")[2], parameters(find(kind, name))
        # A parameter may be given without its step's name; it then goes to each step that has it.
        shared = {parameter: given[parameter] for parameter in own if parameter in given and parameter != key}
        node = preset | shared | as_node(given.get(key)) | {"name": name}
        chain += [choose(kind, node, f"{kind}.{key}", unused)] if name != "none" else []
        known |= {key, *own}
    for key in given.keys() - known - {"name"}:
        unused[f"{kind}.{key}"] = f"{kind}={given['name']} has no {key}. {suggest(key, sorted(known))}"
    return tuple(chain)


def _chain_node(chain: Sequence[Choice]) -> Node:
    steps = {step.short_name: {k: v for k, v in step.node.items() if k != "name"} for step in chain}
    return {"name": "+".join(step.name for step in chain) or "none", **steps}
