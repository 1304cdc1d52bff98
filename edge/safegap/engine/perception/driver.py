"""What the driver camera's signals say of the driver, over time."""

from safegap.engine.perception.driver_signals import Fatigue, Spell
from safegap.engine.perception.glances import Glances
from safegap.engine.scene import NO_SIGNS, DriverState, Scene

WATCHED_SIGNALS = ("eyes_closed", "yawning", "looking_away")


class DriverWatch:
    def __init__(self) -> None:
        self._fatigue, self._glances = Fatigue(), Glances()
        self._looking_away = Spell("looking_away")

    def tick(self, scene: Scene) -> DriverState:
        fatigue, glances = self._fatigue, self._glances
        fatigue.tick(scene)
        glances.tick(scene)
        away_s, glances_s = self._looking_away.tick(scene), glances.total_s
        is_away = away_s or glances.glance_s or glances_s
        if not (is_away or fatigue.closed_s or fatigue.yawn_s or fatigue.tired):
            return NO_SIGNS
        return DriverState(
            closed_s=fatigue.closed_s,
            yawn_s=fatigue.yawn_s,
            tired=fatigue.tired,
            fatigue=fatigue.evidence,
            away_s=away_s,
            glance_s=glances.glance_s,
            glances_s=glances_s,
        )
