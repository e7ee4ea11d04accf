"""The checks that every notebook gets, from `lecturekit check` and from the tests."""
