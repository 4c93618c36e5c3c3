"""Every limit. `make docs` writes the tables of docs/limits.md from this file: a heading for each comment that starts
with `##`, and a row for each name."""

_KB, _MB, _GB = 1 << 10, 1 << 20, 1 << 30

## Past these, culens says so, and keeps the findings that it could make

COMMANDS = 400_000
"""Commands and loop turns in one evaluation. Long values count as several, by the last table."""
COMMANDS_PER_FILE = 5_000
"""Added to that for each file read. CUTLASS with all its tests needs 231,000 of its 1,100,000, or 720,000 if no
toolkit version is known."""
COMMANDS_IN_ALL_VARIANTS = 2_000_000
"""Commands over the variants of one project. Past it, no further variant is started."""
COMMANDS_PER_COMPILE = 10
"""What each compile of a variant adds to that count."""
COMMANDS_BETWEEN_CHECKS = 500
"""How often an evaluation looks at its budget, and at whether an edit has outdated it."""
COMMANDS_TO_SHOW_FIXES = 1_200_000
"""Commands that `--check` spends on proving the fixes that it shows. The findings are all reported."""
COMMANDS_TO_MAKE_FIXES = 20_000_000
"""The same for one round of `--fix` or `--diff`, for `--add`, and for one action in an editor."""
TRIALS_EXPECTED = 40
"""A proof is begun only if the commands that are left will do for this many configurations."""
SWITCHES = 16
"""Switches that guard a flag, and are tried."""
LOOP_TURNS = 50_000
"""Turns of one loop."""
CALL_DEPTH = 100
"""Depth of calls and includes."""
BLOCK_DEPTH = 200
"""Depth of `if`, loop and function blocks."""
VALUE_BYTES = 8 * _MB
"""One value."""
REGEX_SECONDS = 1
"""Seconds for one regular expression."""
GLOB_ENTRIES = 500_000
"""Files that one glob looks at."""
SYNTAX_ERRORS = 50
"""Syntax errors in one file."""
PRESET_MACRO_DEPTH = 5
"""Depth of `$env{...}` in a preset."""
PRESET_VALUE_BYTES = 64 * _KB
"""One expanded value in a preset."""
WORKSPACE_ENTRIES = 1_000_000
"""Files and folders in a workspace."""
TEXT_FILE_BYTES = 128 * _MB
"""One text file."""
IMAGE_BYTES = 1 * _GB
"""One cubin or PTX text, unpacked."""
LZ4_RATIO = 256
"""How many times its packed size an LZ4 cubin or PTX text may claim."""
ZSTD_RATIO = 50_000
"""The same for zstd."""
UNPACKED_BYTES = 16 * _GB
"""All that is unpacked from one wheel or other packed file, with the archives inside it."""
UNPACKED_RATIO = 200
"""How many times its own size such a file may unpack to."""
UNPACKED_FREE_BYTES = 64 * _MB
"""The size up to which that ratio does not apply."""
PACKED_BYTES_UNASKED = 16 * _MB
"""Tar, zip and other packed files that are opened without being named, all together. `--require` opens all."""
ARCHIVE_DEPTH = 5
"""Depth of archives within archives."""
ARCHIVE_MEMBERS = 500_000
"""Files in one packed file, with the archives inside it."""
CONFIGURATIONS = 12
"""Configurations judged."""
CUDA_SWITCHES = 6
"""Switches tried to turn CUDA on."""
COMMANDS_FOR_PLAIN_PRESETS = 60_000
"""Presets that touch no debug flag are tried until the project has run this many commands. `--preset` names others."""
PRESET_FILES = 200
"""Preset files, with those that they include."""
GLOB_ALTERNATIVES = 256
"""Patterns that the braces of one glob in the settings stand for."""
SARIF_RESULTS = 25_000
"""Findings in a SARIF file, the most severe first. GitHub rejects a file with more."""
DEFERRED_CALLS = 1_000
"""Deferred calls of one directory."""
FUNCTION_ARGUMENTS = 100_000
"""Arguments that `cmake_parse_arguments(PARSE_ARGV)` reads."""
DEPENDENCY_LOG_BYTES = 512 * _MB
"""How much of `.ninja_deps` is read."""
COMMANDS_IN_COMMENTS = 100
"""Mentions of nvcc in one source."""
CHECKED_CUBIN_BYTES = 16 * _MB
"""The largest cubin that [wrong-line-table](rules.md#wrong-line-table) reads."""
CHECKED_BINARY_BYTES = 32 * _MB
"""How much it reads of one binary."""

## Past these, a value is unknown, and culens says so where a state depends on it

CONDITIONS_IN_A_VALUE = 4
"""Undecided conditions that one word of a value depends on."""
GUARDS_IN_A_VALUE = 32
"""Different combinations of undecided conditions in one long value."""
CONDITIONS_IN_A_COMMAND = 6
"""Undecided conditions that guard the debug flags of one command line."""
UNDECIDED_DEPTH = 40
"""Nested undecided conditions that are told apart. Deeper ones merge, and past twice as many they are not recorded."""
GUARDED_WORDS = 512
"""Guarded words of a value, times the conditions of a write to it. Past it, those conditions merge into one."""
MATH_TOKENS = 1_000
"""Numbers and operators in one `math()`."""
PROGRAM_SECONDS = 5
"""Seconds that `nvcc --version` and `cmake --version` may take."""
EXPRESSION_DEPTH = 100
"""Depth of one generator expression."""
PROPERTY_DEPTH = 10
"""Depth of `$<TARGET_PROPERTY>` and `$<GENEX_EVAL>` within each other."""
PROPERTY_READS = 2_000
"""How many of those are evaluated for one target."""
LINK_CYCLE_PASSES = 10
"""Passes in which options spread through a cycle of links."""
SAME_NAME_TARGETS = 4
"""Targets of one name that undecided branches make."""
OPTIONS_FILES = 20
"""Uses of `--options-file` in one command."""

## These bound how far names and words are traced, and change no compile's or binary's state

DEFINES_TAKEN_BACK = 12
"""Cache entries that are taken back, one at a time, to see whether one of them asks for `-G`. The rest are
taken back together."""
NUMBER_DIGITS = 200
"""Digits of a hexadecimal number in a condition."""
SPLIT_EXPRESSION_PIECES = 20
"""Pieces of a split generator expression that are searched for a debug flag."""
INCLUDED_FILES = 2_000
"""Headers followed from one source."""
SOURCES_SEARCHED = 500
"""Sources searched for one that includes a header."""
MACRO_DEPTH = 6
"""Depth of the preprocessor macros that mark or make kernels."""
MACRO_BYTES = 256 * _KB
"""The expansion of one such macro."""
SCOPE_DEPTH = 50
"""Depth of braces at which namespaces and enclosing functions are still seen."""
DECLARATION_BYTES = 8_000
"""One function's declaration."""
PARENTHESES_BYTES = 64 * _KB
"""The text between a pair of parentheses in a CUDA source."""
LOOK_AROUND = 500
"""Characters on either side of a word that are searched for its context."""
MACRO_VALUE_BYTES = 2_000
"""How far into the value of a `-D` macro a flag is still known to be data."""
CALLERS = 100
"""Callers that are followed from a device function, in the source or in a chain of inlined calls."""
CALL_SEARCH_BYTES = 2 * _MB
"""Sources that are searched for the callers of one device function. Past it, any kernel may be one."""
OBJECT_BYTES_SEARCHED = 256 * _MB
"""Objects that are read to tell which target made a copy of a header's kernel."""
SYMBOL_BYTES = 32 * _KB
"""The longest symbol that is demangled."""
TEMPLATE_DEPTH = 50
"""Depth of template arguments that is taken out to shorten a name."""
RECORDED_TEXT_BYTES = 4 * _KB
"""The name of a section or of an archive's member, and the options recorded with PTX and LTO IR."""
LOOSE_FILES = 2_000
"""Files looked at beside one that the editor opens outside any project."""

## These bound the search for a fix

OPTION_WIDTH = 80
"""Characters between an option and its architecture, for a fix to drop both."""
FIX_ROUNDS = 50
"""Rounds of `--fix`."""
PROPOSALS = 40
"""Edits that are tried for one fix."""
PLACES_FOR_A_FLAG = 4
"""Places that are tried for a flag that is to be kept to some builds, for each way to write the condition."""
COMMANDS_FOR_A_LIGHT_BULB = 100_000
"""Commands for proving an action on a kernel's name when the cursor merely passes. Asked for, it gets more."""
FOLLOW_UPS = 3
"""Faults that a fix brings to light, and mends as well."""
COMMANDS_FOR_SWITCHES_IN_A_PROOF = 25_000
"""The proof of a fix changes switches one at a time, and tries presets, until it has run this many commands. The
remaining switches are turned on together, and off together."""
SWITCHES_IN_PAIRS = 6
"""With no more switches than this, it changes every two of them together as well."""
SWITCHES_BUILT_ON = 2
"""Where a fault shows only with a switch, it does all that with this switch too; for so many switches."""
SOURCES_LISTED = 3
"""Other sources of a target that a fix names. For more, it asks the target."""
NAMES_IN_A_FIX = 100
"""Targets or sources that one fix names."""

## The cache

CACHE_BYTES = 512 * _MB
"""The index of binaries in the user's cache folder. Past it, what was written longest ago is dropped."""

## These shorten what is shown

FINDINGS_WITH_ACTIONS = 20
"""Findings whose fixes an editor lists at one time. In a file with more, fix-all is only a source action."""
LISTED_KERNELS = 300
"""Kernel copies for one architecture that `--kernels` lists as text. Past it, they are counted."""
NAMED_FAILURES = 2_000
"""Failing kernel copies from which `--require` takes its examples."""
HOVER_ROWS = 6
"""Kernel names, or groups of configurations, in one hover. A target's hover has twice as many."""
HOVER_NAMES = 8
"""Files or targets in one line of a flag's hover. For more, it names a command."""
HOVER_BUILDS = 3
"""Other builds in one hover."""
HOVER_NAMESAKES = 2
"""Other kernels of the same name in one hover."""
HOVER_COPIES = 50
"""Copies of a kernel whose other possible sources a hover looks for."""
NAMED_FILES = 3
"""Files of a target that `--flags` names in one row. More are counted."""
RELATED_PLACES = 6
"""Commands shown on a flag's way."""
SARIF_RELATED_PLACES = 99
"""Related places of one finding in a SARIF file. GitHub shows no more."""
PROBLEMS_SHOWN = 3
"""Damaged parts of one binary, and gaps of one project under `--flags`."""
PREVIEW_LINES = 12
"""Lines of a fix that `--check` shows."""
EXCERPT_WIDTH = 160
"""Characters of a quoted line. A quoted value gets half as many."""
NAME_WIDTH = 70
"""Characters of a kernel's name in a list."""

## Work that counts as one command

ITEMS_PER_COMMAND = 16
"""List items, arguments, flags or folder entries that are handled."""
MATCHES_PER_COMMAND = 4
"""Matches of a regular expression."""
VARIABLES_PER_COMMAND = 512
"""Variables that are copied into a new scope."""
GUARDED_CHARACTERS_PER_COMMAND = 32
"""Characters of a value that is read or set under an undecided condition."""
PARSED_CHARACTERS_PER_COMMAND = 256
"""Characters of JSON, or of a text in which a regular expression replaces."""
SEARCHED_CHARACTERS_PER_COMMAND = 1024
"""Characters that are read from a file, written to one, or searched."""
COPIED_CHARACTERS_PER_COMMAND = 8192
"""Characters of a long value that is copied."""
