from pathlib import Path

from benchmarks.search_quality import score


def test_words_put_the_right_record_first_more_often_than_plain_bm25(corpus):
    questions = Path(__file__).parents[2] / "benchmarks" / "search_questions.jsonl"
    results = score(corpus / "adrs", questions, semantic=False)
    first = {method: sum(is_first for is_first, _ in marks) for method, marks in results.items()}
    assert first["words"] >= first["plain BM25"] + 10
