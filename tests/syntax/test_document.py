"""Pages as blocks, and the way back from a block to the file."""

import textwrap

from reproof.model.text import Source
from reproof.syntax.document import blocks


def parse(path, page):
    source = Source(path, textwrap.dedent(page).lstrip("\n").encode())
    return source, blocks(source)


def summary(found):
    return [(block.kind, block.text.text.strip(), block.headings, block.language) for block in found]


def test_markdown():
    _, found = parse(
        "README.md",
        """
        ---
        title: hidden
        ---
        # Tide

        It is **always**
        the [same](https://example.org) ![badge](b.svg)&amp; ~~never~~`quick`.

        ## Use

        - one
          - two

        | a |
        |---|
        | b |

        !!! note "Mind"

            A warning.

            ```{.Bash title="x"}
            ls
            ```

        ````{tip}
        ```{code-block} console
        pwd
        ```
        ````

        # Other

        <p align="center">In <b>HTML</b></p>
        """,
    )
    use = ("Tide", "Use")
    assert summary(found) == [
        ("heading", "Tide", (), ""),
        ("paragraph", "It is always the same & quick.", ("Tide",), ""),
        ("heading", "Use", ("Tide",), ""),
        ("item", "one", use, ""),
        ("item", "two", use, ""),
        ("cell", "a", use, ""),
        ("cell", "b", use, ""),
        ("paragraph", "A warning.", use, ""),
        ("code", "ls", use, "bash"),
        ("code", "pwd", use, "console"),
        ("heading", "Other", (), ""),
        ("paragraph", "In HTML", ("Other",), ""),
    ]


def test_rest():
    _, found = parse(
        "README.rst",
        """
        ====
        Tide
        ====

        It is **always** the `same <https://example.org>`_,
        see :func:`~fit`::

            ls

        Use
        ===

        * one
          more
        * two

        .. a comment
           that goes on

        .. note:: A warning.

        .. tab:: pip

           .. code-block:: bash
              :caption: x

              pwd

        +---+-----+
        | a | b c |
        +---+-----+

        >>> fit()
        """,
    )
    use = ("Tide", "Use")
    assert summary(found) == [
        ("heading", "Tide", (), ""),
        ("paragraph", "It is always the same, see fit:", ("Tide",), ""),
        ("code", "ls", ("Tide",), ""),
        ("heading", "Use", ("Tide",), ""),
        ("item", "one more", use, ""),
        ("item", "two", use, ""),
        ("paragraph", "A warning.", use, ""),
        ("code", "pwd", use, "bash"),
        ("cell", "a", use, ""),
        ("cell", "b c", use, ""),
        ("code", ">>> fit()", use, "pycon"),
    ]


def test_plain_text_has_code_where_it_is_indented_or_looks_like_a_command():
    _, found = parse("README", "Run it:\n\tmake all\n\nOr:\npip install tide\nThat is all.\n")
    assert [block.kind for block in found] == ["paragraph", "code", "paragraph", "code", "paragraph"]


def test_inline_code_lands_on_its_text():
    for path, page in (("a.md", "> é😀 *a* `ls\n> -l`"), ("a.rst", "- é😀 *a*``ls\n  -l``")):
        _, (block,) = parse(path, page)
        (code,) = (block.text.excerpt(*literal) for literal in block.literals)
        assert (code.text, code.span()[1:5]) == ("ls -l", (1, 11, 2, 5))


def test_a_page_is_parsed_once():
    source, found = parse("README.md", "Words.")
    assert blocks(source) is found
