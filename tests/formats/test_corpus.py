from benchmarks.corpus import TARGETS, score


def test_real_folders_are_read_to_the_stated_accuracy(corpus, tmp_path):
    outcomes = score(corpus / "adrs", tmp_path, edit=False)
    assert len(outcomes["record or not"]) > 300
    for measure, results in outcomes.items():
        assert sum(each.is_right for each in results) / len(results) >= TARGETS[measure], measure
