"""The models that can be fitted. To add one, extend Model and list it here."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from macau_explorer.engine.fitting.models.base import Model
from macau_explorer.engine.fitting.models.joint import JointModel
from macau_explorer.engine.fitting.models.per_tissue import PerTissueModel

PER_TISSUE, JOINT = PerTissueModel(), JointModel()
MODELS = {model.name: model for model in (PER_TISSUE, JOINT)}


def _named(model: object) -> Model:
    if str(model) not in MODELS:
        raise ValueError(f"It should be {' or '.join(map(repr, MODELS))}")
    return MODELS[str(model)]


# A field that holds a model, and goes by the model's name in links, tasks and result ids.
ModelField = Annotated[Model, PlainValidator(_named), PlainSerializer(lambda model: model.name)]
