"""Lines that skip the shell grammar are split as the standard library splits them."""

import shlex

from hypothesis import given
from hypothesis import strategies as st

from reproof.model.text import Text
from reproof.syntax import shell

PARTS = st.sampled_from(["a", "--out=", "x.py", "*", "==", '"b c"', "'d e'", '""', '"f>1"', "'$g'", '"#"', '"\'"'])


@given(st.lists(st.lists(PARTS, min_size=1, max_size=3).map("".join), min_size=1, max_size=5))
def test_quoted_arguments_are_whole_words(arguments):
    command = " ".join(["python", *arguments])
    (line,) = shell.lines(Text("run.sh", command))
    (statement,) = shell.statements(line)
    assert [word.text for word in statement.words] == shlex.split(command)
    assert [word.raw for word in statement.words] == ["python", *arguments]
