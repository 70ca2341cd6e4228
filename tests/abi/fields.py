"""Prints each field of each struct in abidw's output, and the size of those that cannot grow.

The rule that lets abidiff pass a struct which grew also hides a field that was swapped or retyped.
"""

import sys
from xml.etree import ElementTree

for struct in ElementTree.parse(sys.argv[1]).iter("class-decl"):
    name, members = struct.attrib["name"], struct.findall("data-member")
    if not name.startswith("gpb_") or not members:
        continue
    for member in members:
        field = member[0].attrib
        print(f"{name}.{field['name']} {member.attrib['layout-offset-in-bits']} {field['type-id']}")
    if members[0][0].attrib["name"] != "struct_size":
        print(name, struct.attrib["size-in-bits"])
