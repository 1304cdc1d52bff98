"""Decides when each model runs, and turns its output into a prediction."""

from collections.abc import Iterator
from math import nan

from msgspec import Struct

from safegap.engine.perception.zones import level_of
from safegap.engine.prediction import forecast
from safegap.engine.prediction.behaviour import CONTEXT, BehaviourFilter, Context
from safegap.engine.prediction.behaviour_model import BehaviourModel
from safegap.engine.prediction.behaviour_rules import BehaviourRules
from safegap.engine.prediction.dwell import STAGES, TripCalibration, time_left
from safegap.engine.prediction.estimate import estimated_window_level
from safegap.engine.prediction.features import ReaderFactory, Row
from safegap.engine.scene import Prediction
from safegap.engine.settings import Boundaries
from safegap.inference.contracts import (
    CALIBRATION_PRIOR,
    EXACT_PROJECTION,
    LOWEST_SPEED,
    engine_features,
)
from safegap.inference.models import ModelSet
from safegap.messages import LEVELS, Behaviour, Level, rounded

FORECAST_HZ = 2.0
ZONE_MODELS = ("forecast", "dwell", "estimate")

_Estimate = tuple[dict[str, float] | None, Level]
_NO_ESTIMATE: _Estimate = None, "unknown"
_NO_CHANCES: dict[str, float] = dict.fromkeys(LEVELS, 0.0)
_Dwell = tuple[float | None, tuple[float, float] | None]
_NO_DWELL: _Dwell = None, None


class Question(Struct, gc=False):
    """What was read for the models at one tick. A model has no row if it need not run."""

    level: Level
    forecast: Row | None = None
    projection: Row | None = None
    dwell: Row | None = None
    level_age_s: float | None = None
    """Only at a whole second, when the dwell time's calibration learns."""
    renews_estimate: bool = True
    estimate: Row | None = None
    judges_behaviour: bool = False
    behaviour: Row | None = None
    context: Context = Context(nan, nan, nan, nan, nan)


class ModelRunner:
    """The features come from `reader`: live windows in the engine, stored rows in training.

    Ticks are asked about one by one and answered together, as a model's cost is mostly its call.
    """

    def __init__(
        self, models: ModelSet, reader: ReaderFactory, with_behaviour: bool = True
    ) -> None:
        self._models = {name: model for name in ZONE_MODELS if (model := models.get(name))}
        self._readers = {
            name: reader(engine_features(name, model.spec)) for name, model in self._models.items()
        }
        self._context, self._projection = reader(CONTEXT), reader(forecast.FEATURES)
        self._level_age = reader(["lead_level_age"])
        dwell = self._models.get("dwell")
        prior = dwell.spec.settings.get(CALIBRATION_PRIOR) if dwell else None
        self._calibration = TripCalibration(prior) if prior else None
        model = models.get("behaviour")
        self._judge = BehaviourModel(model, reader) if model else BehaviourRules(reader)
        self._filter = BehaviourFilter(self._judge.labels)
        self._with_behaviour = with_behaviour
        self._situation: tuple[Level, Level, bool] | None = None
        self._questions: list[Question | None] = []
        self._estimate = _NO_ESTIMATE
        self._behaviour = Behaviour()
        self._prediction = Prediction()

    def ask(self, time_s: float, level: Level, level_now: Level, has_speed: bool) -> None:
        """Models run at their rates, and at once when the headway crosses a boundary.

        `level` is the published one, which falls late. `level_now` is that of the present headway.
        """
        situation = level, level_now, has_speed
        changed, self._situation = situation != self._situation, situation
        if not (changed or (time_s * FORECAST_HZ).is_integer()):
            self._questions.append(None)
            return
        question, whole_second = Question(level), time_s.is_integer()
        if whole_second or level == "unknown":
            question.context = Context(*self._context())
        if level != "unknown":
            question.forecast, question.dwell = self._row("forecast"), self._row("dwell")
            question.projection = self._projection()
        elif has_speed:
            question.renews_estimate = changed or whole_second
            if question.renews_estimate and self._covers(question.context):
                question.estimate = self._row("estimate")
        if whole_second and self._calibration:
            (question.level_age_s,) = self._level_age()
        if whole_second and self._with_behaviour:
            question.judges_behaviour = True
            question.behaviour = self._judge.read() if has_speed else None
        self._questions.append(question)

    def _row(self, name: str) -> Row | None:
        return self._readers[name]() if name in self._readers else None

    def _covers(self, context: Context) -> bool:
        model = self._models.get("estimate")
        return model is not None and context.speed_mps >= model.spec.settings[LOWEST_SPEED]

    def answers(self) -> list[Prediction]:
        """One for each tick that has been asked about since the last call."""
        questions, self._questions = self._questions, []
        asked = [question for question in questions if question]
        if not asked:
            return [self._prediction] * len(questions)
        forecasts = self._probabilities("forecast", [q.forecast for q in asked if q.forecast])
        estimates = self._probabilities("estimate", [q.estimate for q in asked if q.estimate])
        hazards = self._hazards([q.dwell for q in asked if q.dwell])
        opinions = self._judge.opinions([(q.behaviour, q.context) for q in asked if q.behaviour])
        predictions = []
        for question in questions:
            if question:
                if question.renews_estimate:
                    chances = next(estimates, None) if question.estimate else None
                    self._estimate = self._estimated(chances, question) if chances else _NO_ESTIMATE
                if question.judges_behaviour:
                    opinion = next(opinions) if question.behaviour else None
                    self._behaviour = self._filter.second(opinion, question.context)
                chances = next(forecasts, None) if question.forecast else None
                self._prediction = Prediction(
                    self._forecast(chances, question) if chances else None,
                    *self._dwell(next(hazards, None) if question.dwell else None, question),
                    *self._estimate,
                    self._behaviour,
                    self._judge.tally.measures,
                )
            predictions.append(self._prediction)
        return predictions

    def _probabilities(self, name: str, rows: list[Row]) -> Iterator[dict[str, float]]:
        """Of each level, for each row. There are none once the model has failed."""
        model = self._models[name]
        for answer in model.run(rows):
            probabilities = _NO_CHANCES.copy()
            for column, level in enumerate(model.spec.classes):
                probabilities[level] = answer[column]
            yield probabilities

    def _hazards(self, rows: list[Row]) -> Iterator[list[float]]:
        yield from self._models["dwell"].run_stages(rows, len(STAGES))

    def _dwell(self, hazards: list[float] | None, question: Question) -> _Dwell:
        calibration = self._calibration
        if calibration and question.level_age_s is not None:
            calibration.second(question.level, question.level_age_s, hazards)
        if hazards is None:
            return _NO_DWELL
        return time_left(calibration.adjusted(question.level, hazards) if calibration else hazards)

    def _forecast(self, probabilities: dict[str, float], question: Question) -> dict[str, float]:
        spec = self._models["forecast"].spec
        exact_s = spec.settings.get(EXACT_PROJECTION)
        if exact_s and question.projection and question.level != "avoidable_accident":
            probabilities = forecast.with_projection(
                probabilities, question.projection, spec.boundaries_s[1], exact_s
            )
        return _rounded(probabilities)

    def _estimated(self, probabilities: dict[str, float], question: Question) -> _Estimate:
        spec = self._models["estimate"].spec
        measured = level_of(question.context.lowest_headway_s, Boundaries(*spec.boundaries_s))
        return _rounded(probabilities), estimated_window_level(
            probabilities, spec.settings, measured
        )


def _rounded(probabilities: dict[str, float]) -> dict[str, float]:
    # A difference of two probabilities can fall a rounding error below zero.
    return {level: rounded(abs(each), 4) for level, each in probabilities.items()}
