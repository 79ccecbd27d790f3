import json

from dalsegno_training.evaluation.results import as_json, as_text, gather, judge


def test_skipped_tracks_are_counted_and_not_scored(piece_with, analysis_with):
    form = [(0, 20, "A"), (20, 60, "B")]
    facts = {"duration": 60, "annotations": [{"level": "section", "segments": form}]}
    right, wrong, empty = (piece_with(name, **facts) for name in ("right", "wrong", "empty"))
    results = gather(
        [
            (right, judge(right, analysis_with(form))),
            (wrong, judge(wrong, analysis_with([(0, 30, "A"), (30, 60, "B")]))),
            (empty, None),
        ]
    )

    written = json.loads(as_json(results))["set"]
    assert written["summary"]["section_f_3s"] == 0.5
    assert written["tracks"]["wrong"]["section_f_3s"] == 0
    assert written["skipped"] == ["empty"]
    lines = [" ".join(line.split()) for line in as_text(results).splitlines()]
    assert lines[:2] == ["set: 2 tracks, 1 more skipped as empty", "section_f_0.5s 0.500 mean of 2"]
    assert lines[-1] == "0.8 to 1.0: said 1.00, right 0.50, of 2"
