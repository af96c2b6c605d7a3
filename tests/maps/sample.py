"""Text that would be markup, a script or mathematics if it were not kept as text."""

NAME = r"$\frac{$ <b>A & B</b>"
NOTE = "</script><img src=x onerror=\"document.title='ran'\"> {{ 1 + 1 }}"
