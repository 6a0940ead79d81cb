import json


def test_an_answered_request_is_not_offered_again(project):
    project.add(status="accepted")
    request = project.json("assist", "next")
    answer = json.dumps({"summary": "Data lives in PostgreSQL."})
    result = project.json("assist", "answer", request["id"], "--input", "-", stdin=answer)
    assert result["items"] == [item["id"] for item in project.json("inbox")]
    assert project.json("assist", "next") is None
