"""Imported by the server that forks test processes, to do once what each of them would do first."""

import sqlalchemy.orm
from hydra.core.plugins import Plugins
from mlflow.store.tracking import sqlalchemy_store  # noqa: F401

from owbench.discovery import import_built_ins
from owbench.io import reading  # noqa: F401
from owbench.plots import png
from tests.cli.bench import blank

import_built_ins()
Plugins.instance()
sqlalchemy.orm.configure_mappers()
png.confusion_png = png.trajectories_png = blank
