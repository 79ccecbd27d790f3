import soundfile

from dalsegno_client import TrackMap


def test_the_demo_writes_a_piece_and_a_map_that_a_game_can_follow(run_dalsegno, tmp_path):
    done = run_dalsegno("demo")
    assert done.returncode == 0
    assert "1:16, 126 bpm, 4 beats to the bar" in done.stdout
    assert soundfile.info(tmp_path / "dalsegno-demo/dalsegno-demo.wav").frames == 40 * 84000

    track = TrackMap.load(tmp_path / "dalsegno-demo/dalsegno-demo.wav.segno.json")
    in_bar_ten = 10 * 84000 + 30000
    for level, frame in (("beat", 882_000), ("bar", 924_000), ("section", 1_008_000)):
        assert abs(track.next_boundary(in_bar_ten, level) - frame) < 0.02 * 44100
    first_b, second_b = (track.section_at(bar * 84000).label for bar in (14, 30))
    assert first_b == second_b != track.section_at(in_bar_ten).label


def test_a_folder_that_cannot_be_made_is_explained(run_dalsegno, tmp_path):
    (tmp_path / "file").touch()
    done = run_dalsegno("demo", "-o", "file/demo")
    assert done.returncode == 1
    assert "-o DIR" in done.stderr
