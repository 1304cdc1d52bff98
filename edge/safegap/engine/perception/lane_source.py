"""Each source's view of the lane, and the choice among them."""

from safegap.engine.perception.lane import LaneTracker
from safegap.engine.perception.latest import Candidates, Sample
from safegap.engine.scene import LanePosition
from safegap.engine.settings import WarningSettings
from safegap.observations import Observation

NEAR_LINE_M = 0.05


class LaneSource:
    def __init__(
        self, confidence: Sample, offset: Sample, widths: Candidates, settings: WarningSettings
    ) -> None:
        self.heard = Sample("lane_confidence", offset.source)
        """Alive while its lane tracker is, whether or not that sees the markings."""
        self.offset, self.tracker = offset, LaneTracker()
        self._confidence, self._widths = confidence, widths
        self._lookahead_s = settings.thresholds.lane_lookahead_s
        self._vehicle_width_m = settings.vehicle_width_m

    def take(self, time_s: float, observation: Observation) -> bool:
        """True if we may soon reach a line."""
        values, delay_s = observation.values, observation.delay_s
        self.heard.offer(time_s, 1.0)
        if "lane_confidence" in values:
            self._confidence.offer(time_s, values["lane_confidence"], delay_s)
        offset_m = values.get("lane_offset_m")
        if offset_m is None or not self.offset.offer(time_s, offset_m, delay_s):
            return False
        lane = self.tracker.measure(time_s - delay_s, offset_m, self._widths.at(time_s))
        if lane.offset_m * lane.lateral_mps <= 0.0:
            return False
        reach_m = abs(lane.offset_m + lane.lateral_mps * self._lookahead_s)
        return reach_m + NEAR_LINE_M > (lane.width_m - self._vehicle_width_m) * 0.5


def chosen_lane(
    time_s: float, sources: list[LaneSource], offsets: Candidates
) -> tuple[LanePosition | None, bool]:
    """Our place in the lane by the best source, and whether any lane tracker is alive."""
    best, lane, sensed = offsets.best(time_s), None, False
    for each in sources:
        offset = each.offset
        if time_s <= each.heard.expires_s and not (offset.aside and time_s <= offset.expires_s):
            sensed = True
        if offset is best:
            lane = each.tracker.lane
    return lane if sensed else None, sensed
