"""Text that would be markup, a script or mathematics if it were not kept as text."""

NAME = r"$\frac{$ <b>A & B</b>"
NOTE = "</script><img src=x onerror=\"document.title='ran'\"> {{ 1 + 1 }}"

# The cluster, the massacre, a quiet district, and one in a country that the events do not cover.
DISTRICTS = {
    name: f"POLYGON(({west} 1, {east} 1, {east} 9, {west} 9, {west} 1))"
    for name, west, east in (("Busy", 44, 47), ("Worst", 41, 44), ("Quiet", 47, 49), ("Abroad", 36, 41))
}
