"""The language, against real CMake: the same program must leave the same values."""

import json
import random

import pytest

from culens.model.variant import Variant
from culens.queries.files import Files
from culens.systems.cmake.evaluate import evaluate
from culens.systems.cmake.evaluation import Host
from harness import run

EDGE_CASES = r"""
set(R a;b "c;d" e\;f)
set(R "a\tb\n\"q\" \$x \;" [=[ ]] ${no} ]=] a"b c"d -DX="1 2" $(MAKE) 'x y' a\ b a\.b)
set(R [[\nfirst]] "line \<newline>joined" a#comment<newline>b #[[ gone ]] c)
set(a b)<newline>set(b c)<newline>set(R ${${a}} ${x${a}y} "${a}${a}" $ENV{CULENS_UNSET} (nested (parens)))
set(L "a;;b;")<newline>list(LENGTH L R)
set(L "a;[b;c];d")<newline>list(GET L 1 -1 R)
set(L a b c d)<newline>list(SUBLIST L 1 -1 R)
set(L a b c d)<newline>list(INSERT L -1 x y)<newline>list(REMOVE_AT L 0 -1)<newline>set(R "${L}")
set(L b a b "" c)<newline>list(REMOVE_DUPLICATES L)<newline>list(REVERSE L)<newline>list(JOIN L "+" R)
set(L a10 A2 a1)<newline>list(SORT L COMPARE NATURAL CASE INSENSITIVE ORDER DESCENDING)<newline>set(R "${L}")
set(L a b c)<newline>list(POP_FRONT L x)<newline>list(POP_BACK L y z w)<newline>set(R "${x}|${y}|${z}|${w}|${L}")
set(L a b c d)<newline>list(TRANSFORM L PREPEND - AT 0 -1)<newline>list(TRANSFORM L TOUPPER FOR 1 2 OUTPUT_VARIABLE R)
set(R k.cu h.cpp)<newline>list(TRANSFORM R REPLACE "\\.(c+)" "_\\1" REGEX "u$")<newline>list(FILTER R EXCLUDE REGEX "^h")
list(GET undefined 0 R)
set(L a b)<newline>list(FIND L c R)<newline>list(PREPEND R "")<newline>list(APPEND R "")
string(REGEX MATCHALL "[0-9]+" R "sm_75 sm_80" "x90")
string(REGEX REPLACE "(a)|(b)" "<\\0>" R "cabd")<newline>string(APPEND R ${CMAKE_MATCH_COUNT})
string(REGEX MATCH "[]a-]+\\{2\\}\\d" R "x]-a{2}d")
string(REGEX REPLACE "^ +| +$" "" R "  a b  ")
string(REGEX REPLACE ".*/([^/]*)$" "\\1" R "/a/b/c.cu")
string(REGEX MATCH "a{2}" R "aa a{2}")
string(SUBSTRING "héllo" 1 2 R)<newline>string(LENGTH "é" n)<newline>string(APPEND R ${n})
string(FIND "abab" b R REVERSE)<newline>string(TOUPPER "é${R}x" R)
string(REPLACE ";" " " R a;b "c;d")
string(REPLACE "" x R abc)<newline>string(PREPEND R 1 2)<newline>string(REPEAT "${R}" 2 R)
string(MAKE_C_IDENTIFIER "1a-b.c" R)<newline>string(JOIN , R ${R} x "" y)
string(GENEX_STRIP "a;$<1:$<b>>;c" R)<newline>string(COMPARE LESS a b c)<newline>string(CONCAT R ${R} ${c})
set(v 1)<newline>string(CONFIGURE [[@v@ ${v} @ a@b]] R)<newline>string(CONFIGURE [[@v@ ${v}]] S @ONLY)<newline>list(APPEND R "${S}")
string(ASCII 65 66 R)<newline>string(HEX ${R} R)<newline>string(STRIP " \t${R}\n" R)
math(EXPR R "-7 / 2 + -7 % 3 * (1 << 4) | 0x10 ^ ~3 & 5")
set(J [[{"b": [1, "x;y", true, null], "a": {"c": 2.5}}]])<newline>foreach(q "GET;b;1" "GET;b;2" "GET;b;3" "GET;a;c" "TYPE;b" "TYPE;b;0" "LENGTH;b" "MEMBER;0" "GET;a;d" "GET;b;9")<newline>list(POP_FRONT q how)<newline>string(JSON v ERROR_VARIABLE e ${how} "${J}" ${q})<newline>list(APPEND R "${v}")<newline>if(e)<newline>list(APPEND R failed)<newline>endif()<newline>endforeach()
math(EXPR R "255" OUTPUT_FORMAT HEXADECIMAL)
separate_arguments(R UNIX_COMMAND "-a 'b c' \"d \\\"e\" f\\ g")
set(R "a  b c")<newline>separate_arguments(R)
foreach(m DIRECTORY NAME EXT NAME_WE LAST_EXT NAME_WLE)<newline>get_filename_component(v /a//b/c.tar.gz ${m})<newline>list(APPEND R ${v})<newline>endforeach()
get_filename_component(R ../x/./y ABSOLUTE BASE_DIR /a/b)<newline>file(RELATIVE_PATH R /a/q ${R})
set(p /a/b/../.c.tar.gz)<newline>foreach(m FILENAME STEM EXTENSION PARENT_PATH RELATIVE_PART)<newline>cmake_path(GET p ${m} v)<newline>list(APPEND R ${v})<newline>endforeach()
cmake_path(SET R NORMALIZE a/./b/../c/)<newline>cmake_path(APPEND R d e.cu)<newline>cmake_path(REPLACE_EXTENSION R o)<newline>cmake_path(HAS_STEM R v)<newline>list(APPEND R ${v})
foreach(i RANGE 2 9 3)<newline>if(i EQUAL 5)<newline>continue()<newline>endif()<newline>list(APPEND R ${i})<newline>endforeach()<newline>list(APPEND R "[${i}]")
set(A 1 2 3)<newline>set(B x "")<newline>foreach(a b IN ZIP_LISTS A B)<newline>string(APPEND R "${a}${b},")<newline>endforeach()
set(B x "" y)<newline>foreach(v IN LISTS B ITEMS z)<newline>string(APPEND R "<${v}>")<newline>endforeach()
set(n 0)<newline>while(1)<newline>math(EXPR n "${n}+1")<newline>if(n GREATER 3)<newline>break()<newline>endif()<newline>endwhile()<newline>set(R ${n})
function(f a)<newline>set(R "${a}|${ARGC}|${ARGV}|${ARGN}|${ARGV1}" PARENT_SCOPE)<newline>endfunction()<newline>F(1 "2;3" "" 4)
macro(m a)<newline>if(a)<newline>set(R variable)<newline>endif()<newline>list(APPEND R "${a}" ${ARGN})<newline>endmacro()<newline>m([[${CMAKE_HOST_UNIX}\\t]] b)
function(f)<newline>block(PROPAGATE x)<newline>set(x 1)<newline>set(y 2)<newline>endblock()<newline>set(R "${x}${y}")<newline>return(PROPAGATE R)<newline>endfunction()<newline>f()
function(f)<newline>cmake_parse_arguments(P "A;B" "C;D" "E" ${ARGN})<newline>set(R "${P_A}|${P_B}|${P_C}|${P_D}|${P_E}|${P_UNPARSED_ARGUMENTS}|${P_KEYWORDS_MISSING_VALUES}" PARENT_SCOPE)<newline>endfunction()<newline>f(u E 1 2 A v C 3 w E 4 D)
function(f x)<newline>cmake_parse_arguments(PARSE_ARGV 1 P "" "C" "E")<newline>set(R "${P_C}|${P_E}" PARENT_SCOPE)<newline>endfunction()<newline>f(x C "a;b" E "c;d" e)
function(g)<newline>set(R old PARENT_SCOPE)<newline>endfunction()<newline>function(g)<newline>_g()<newline>set(R "${R}new" PARENT_SCOPE)<newline>endfunction()<newline>cmake_language(CALL g)
cmake_language(EVAL CODE "set(R" "a b)")
set(C1 a CACHE STRING "")<newline>set(C1 b CACHE STRING "")<newline>set(C1 c)<newline>set(R ${C1} $CACHE{C1})<newline>unset(C1)<newline>list(APPEND R ${C1})
set(O1 ON)<newline>option(O1 "" OFF)<newline>option(O2 "" yes)<newline>set(R ${O1} ${O2})
set_property(GLOBAL APPEND PROPERTY P a b)<newline>set_property(GLOBAL APPEND_STRING PROPERTY P c)<newline>get_property(R GLOBAL PROPERTY P)
file(GLOB R RELATIVE ${CMAKE_CURRENT_LIST_DIR} d/*.c[u] d/*/?.cu)
file(GLOB_RECURSE R RELATIVE ${CMAKE_CURRENT_LIST_DIR} d/*.cu)
file(STRINGS d/lines.txt R REGEX "^#define")<newline>file(READ d/lines.txt v OFFSET 4)<newline>list(APPEND R "${v}")
""".strip().splitlines()

_VALUES = ["ON", "off", "0", "1", "2.0", "0x0", "NOTFOUND", "x-NOTFOUND", "y", "IGNORE", '""', "yes_var", "no_var",
           '"yes_var"', "unset_var", "1.10", "1.9", "1.9.0", "a_list", "b", "10abc", '"a;b"', "${yes_var}"]  # fmt: skip
_TESTS = [
    "STREQUAL",
    "STRLESS",
    "EQUAL",
    "LESS",
    "GREATER_EQUAL",
    "VERSION_LESS",
    "VERSION_EQUAL",
    "MATCHES",
    "IN_LIST",
]
_PRELUDE = "set(yes_var 1.9)\nset(no_var OFF)\nset(a_list a b ON)\n"


def condition(chance, depth=0):
    kind = chance.random()
    if depth > 2 or kind < 0.25:
        return chance.choice(_VALUES)
    if kind < 0.55:
        return f"{chance.choice(_VALUES)} {chance.choice(_TESTS)} {chance.choice(_VALUES)}"
    if kind < 0.62:
        return (
            f"{chance.choice(['DEFINED', 'COMMAND', 'IS_ABSOLUTE', 'EXISTS'])} {chance.choice(['yes_var', 'set', '/'])}"
        )
    if kind < 0.75:
        return f"NOT ({condition(chance, depth + 1)})"
    return f" {chance.choice(['AND', 'OR', 'AND NOT'])} ".join(
        f"({condition(chance, depth + 1)})" if chance.random() < 0.4 else chance.choice(_VALUES)
        for _ in range(chance.randint(2, 5))
    )


def statements(chance, depth=0):
    def word():
        return chance.choice(["a", "b", "-G", '""', '"x y"', '"p;q"', "${A}", '"${B}"', "${A}${B}", "${R}"])

    lines = []
    for _ in range(chance.randint(2, 5)):
        name, words = chance.choice("ABR"), " ".join(word() for _ in range(chance.randint(1, 3)))
        simple = [
            f"set({name} {words})",
            f"unset({name})",
            f"list(APPEND {name} {words})",
            f"list(REMOVE_ITEM {name} a {words})",
            f"list(REMOVE_DUPLICATES {name})",
            f"string(APPEND {name} {words})",
            f'string(REPLACE ";" " " {name} "${{{name}}}")',
            f"list(LENGTH {chance.choice('AB')} {name})",
            f"set({name} {words} PARENT_SCOPE)",
        ]
        if depth < 2 and chance.random() < 0.4:
            one, other, label = (
                statements(chance, depth + 1),
                statements(chance, depth + 1),
                f"f{chance.getrandbits(40)}",
            )
            simple = [
                f"if({chance.choice([name, condition(chance)])})\n{one}\nelse()\n{other}\nendif()",
                f"foreach({chance.choice('AB')} a {word()})\n{one}\nendforeach()" if depth == 0 else "",
                f"function({label} A)\n{one}\nendfunction()\n{label}(z {words})",
                f"macro({label} B)\n{one}\nendmacro()\n{label}(z {words})",
                f"block()\n{one}\nendblock()",
            ]
        lines.append(chance.choice(simple))
    return "\n".join(lines)


def assert_same(folder, programs):
    cases = [
        f'block()\n{program}\nset(RESULT_{n} "${{R}}" PARENT_SCOPE)\nendblock()\n' for n, program in enumerate(programs)
    ]
    folder.write("CMakeLists.txt", ("cmake_minimum_required(VERSION 3.25)\n" + _PRELUDE + "".join(cases)).encode())
    dump = "".join(
        f'string(HEX "${{RESULT_{n}}}" hex)\nlist(APPEND all "\\"${{hex}}\\"")\n' for n in range(len(programs))
    )
    folder.write(
        "dump.cmake",
        f'include(CMakeLists.txt NO_POLICY_SCOPE)\n{dump}list(JOIN all , all)\nfile(WRITE real.json "[${{all}}]")',
    )
    run("cmake", "-P", "dump.cmake", cwd=folder.path)
    real = [bytes.fromhex(text).decode() for text in json.loads((folder / "real.json").read_text())]
    ours = evaluate(Host(Files.on_disk(), tuple, tuple), str(folder.path), Variant(), "").root.variables
    assert [
        (p, value, ours.get(f"RESULT_{n}"))
        for n, (p, value) in enumerate(zip(programs, real, strict=True))
        if value != ours.get(f"RESULT_{n}")
    ] == []


def test_edge_cases(folder):
    for name in ("d/a.cu", "d/b.cpp", "d/e/c.cu", "d/e/long.cu"):
        folder.write(name, "")
    folder.write("d/lines.txt", "#define A 1;2\r\nother\n#define B\n")
    assert_same(folder, [case.replace("<newline>", "\n") for case in EDGE_CASES])


def test_generated_conditions(folder):
    chance = random.Random(1)
    assert_same(folder, [f"if({condition(chance)})\nset(R yes)\nendif()" for _ in range(1500)])


@pytest.mark.parametrize("seed", range(3))
def test_generated_programs(folder, seed):
    chance = random.Random(seed)
    assert_same(
        folder,
        [f'block()\n{statements(chance)}\nset(R "${{R}}|${{A}}|${{B}}" PARENT_SCOPE)\nendblock()' for _ in range(300)],
    )
