from tabscout.models.curves import LearningCurves
from tabscout.models.measurement import Measurement


def curve(model, score):
    return [Measurement(model, "1", rows, {"accuracy": score}, 0.1, 0.1) for rows in (250, 500, 1000)]


def test_an_entry_that_lacks_a_model_does_not_keep_it_from_being_the_usual_winner():
    past = {f"set{n}": curve("old", 0.7) + curve("new", 0.72) for n in range(5)}
    past["easy"] = curve("old", 1.0)
    assert LearningCurves(past, "accuracy").usual_winner(["old", "new", "unknown"], 1000) == "new"
    assert LearningCurves({}, "accuracy").usual_winner(["old"], 1000) is None
