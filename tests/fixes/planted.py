"""Random projects with one fault planted in each: in any spelling and company, and in any kind of place."""

import random
import re
import textwrap

NEIGHBOURS = ["--use_fast_math", "-DX=1", "-w", "-g", "-O2", "-Xptxas=-dlcm=cg", "-maxrregcount=64", "-restrict"]
TESTS = [
    "A",
    "B",
    "NOT A",
    "NOT B",
    "A OR B",
    "UNIX",
    "NOT CMAKE_SYSTEM_PROCESSOR MATCHES aarch64",
    'CMAKE_BUILD_TYPE STREQUAL "Debug"',
    'CMAKE_BUILD_TYPE MATCHES "^Rel"',
]

# FLAGS and LIST stand for the flags, apart by spaces and by semicolons. TARGET is a target, and SOURCE its source.
IN_DIRECTORY = [
    'string(APPEND CMAKE_CUDA_FLAGS " FLAGS")',
    'set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} FLAGS")',
    'set(CMAKE_CUDA_FLAGS "FLAGS")',
    'add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:LIST>")',
    'set(extra "FLAGS")\nstring(APPEND CMAKE_CUDA_FLAGS " ${extra}")',
    'macro(add_flags flags)\n  string(APPEND CMAKE_CUDA_FLAGS " ${flags}")\nendmacro()\nadd_flags("-DM")\nadd_flags("FLAGS")',
]
ON_TARGET = [
    'target_compile_options(TARGET PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:LIST>")',
    'target_compile_options(TARGET PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:LIST>")',
    'set(mine FLAGS)\ntarget_compile_options(TARGET PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${mine}>")',
    'set_source_files_properties(SOURCE PROPERTIES COMPILE_OPTIONS "LIST")',
    'set_source_files_properties(SOURCE PROPERTIES COMPILE_FLAGS "FLAGS" COMPILE_DEFINITIONS N=2)',
]
FOR_FINDCUDA = [
    "list(APPEND CUDA_NVCC_FLAGS FLAGS)",
    "set(CUDA_NVCC_FLAGS ${CUDA_NVCC_FLAGS};LIST)",
    'set(CUDA_NVCC_FLAGS "${CUDA_NVCC_FLAGS} FLAGS")',
]
WRONG_FLAGS = ["-G", "-G", "-g -G", "-G -lineinfo", "-G0", "-line-info", "--lineinfo", "-device-debug", "-deviceemu",
               "-Xptxas=-lineinfo", "-Xptxas=-v,-lineinfo", "-Xcompiler=-G", "-src-in-ptx", "-G -Xptxas=-O3",
               "-lineinfo -Xptxas=--suppress-debug-info", "-gencode=arch=compute_60,code=sm_60"]  # fmt: skip
WRONG_BEFORE = [
    "list(APPEND CUDA_NVCC_FLAGS FLAGS)",
    'set(CMAKE_CUDA_FLAGS_Release "FLAGS")',
    'set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} FLAGS")',
    'set(CMAKE_CXX_FLAGS_RELEASE "FLAGS")',
    'set(CMAKE_CUDA_FLAGS "FLAGS" CACHE STRING "flags")',
    'set(CMAKE_CUDA_FLAGS_INIT "FLAGS")',
    'set(CMAKE_CUDA_FLAGS_RELWITHDEBINFO "FLAGS")',
    'string(APPEND CMAKE_CUDA_FLAGS " FLAGS")\nset(CMAKE_CUDA_FLAGS "-DLATER")',
    'function(set_up)\n  string(APPEND CMAKE_CUDA_FLAGS " -DIN")\n  string(APPEND CMAKE_CUDA_FLAGS " FLAGS")\nendfunction()\nset_up()',
    "list(APPEND CMAKE_CUDA_FLAGS -DLIST FLAGS)",
    'string(APPEND CMAKE_CUDA_FLAGS " $<$<CONFIG:Release>:LIST>")',
    "add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-DSPLIT FLAGS>)",
    "add_compile_options(FLAGS)",
    "add_definitions(FLAGS)",
    "add_link_options(FLAGS)",
    'if(CMAKE_BUILD_TYPE STREQUAL "RelWithDebugInfo")\n  string(APPEND CMAKE_CUDA_FLAGS " FLAGS")\nendif()',
    'if(CMAKE_BUILD_TYPE STREQUAL "release")\n  string(APPEND CMAKE_CUDA_FLAGS " FLAGS")\nelse()\n  add_definitions(-DELSE)\nendif()',
]
WRONG_AFTER = [
    'add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:LIST>")',
    "target_link_options(TARGET PRIVATE FLAGS)",
    "target_compile_options(TARGET INTERFACE FLAGS)",
    "target_compile_options(TARGET PRIVATE FLAGS)",
    'target_compile_options(TARGET PRIVATE "FLAGS -w")',
    'target_compile_options(TARGET PRIVATE "$<$<COMPILE_LANGUAGE:cuda>:LIST>")',
    'target_compile_options(TARGET PRIVATE "$<IF:$<CUDA_COMPILER_ID:NVCC>,LIST,-DOTHER>")',
    'set_target_properties(TARGET PROPERTIES CUDA_FLAGS "FLAGS" POSITION_INDEPENDENT_CODE ON)',
    'target_compile_options(TARGET PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:LIST>")\nset_property(TARGET TARGET PROPERTY COMPILE_OPTIONS -DLATER)',
]


def indented(text):
    return textwrap.indent(text, "  ")


class Directory:
    def __init__(self, path):
        self.path = path
        self.before, self.targets, self.after = [], [], []
        self.names = []
        """Of the targets that it has in every variant."""

    def text(self):
        return "\n".join((*self.before, *self.targets, *self.after)) + "\n"


class Project:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.findcuda = chance.random() < 0.1
        self.files = {}
        self.count = 0
        self.top = Directory("")
        self.directories = [self.top]
        for number in range(chance.choice([0, 0, 1, 2])):
            self.directories.append(Directory(f"sub{number}/"))
            self.top.targets.append(self.perhaps_under_a_test(f"add_subdirectory(sub{number})", 0.3))
        for directory in self.directories:
            self.fill(directory)
        self.link()
        self.plant()
        self.write_out()

    def perhaps_under_a_test(self, text, share):
        if self.chance.random() >= share:
            return text
        test, other = self.chance.choice(TESTS), indented(f"add_definitions(-DBRANCH{self.chance.randrange(3)})")
        return self.chance.choice(
            [
                f"if({test})\n{indented(text)}\nendif()",
                f"if({test})\n{indented(text)}\nelse()\n{other}\nendif()",
                f"if({test})\n{other}\nelse()\n{indented(text)}\nendif()",
            ]
        )

    def written(self, place, flags, target="", neighbours=None):
        words = self.chance.sample(neighbours or NEIGHBOURS, self.chance.choice([0, 0, 1, 2]))
        words.insert(self.chance.randint(0, len(words)), flags)
        words = " ".join(words).split()
        values = {"FLAGS": " ".join(words), "LIST": ";".join(words), "TARGET": target, "SOURCE": f"{target}.cu"}
        return re.sub(r"(?<!\w)(?:FLAGS|LIST|SOURCE|TARGET(?! TARGET))\b", lambda match: values[match[0]], place)

    def fill(self, directory):
        chance = self.chance
        for _ in range(chance.randint(1, 2)):
            self.count += 1
            name = f"t{self.count}"
            self.files[f"{directory.path}{name}.cu"] = ""
            sources = f"{name}.cu"
            if chance.random() < 0.3:
                self.files[f"{directory.path}{name}.cpp"] = ""
                sources += f" {name}.cpp"
            if self.findcuda:
                declaration = f"cuda_add_library({name} {sources})"
            else:
                declaration = chance.choice(
                    [
                        f"add_library({name} {sources})",
                        f"add_library({name} SHARED {sources})",
                        f"gpu_library({name} {sources})",
                        f"foreach(name {name})\n  add_library(${{name}} {sources})\nendforeach()",
                    ]
                )
            guarded = self.perhaps_under_a_test(declaration, 0.3) if directory.names else declaration
            directory.targets.insert(chance.randint(0, len(directory.targets)), guarded)
            directory.names += [name] if guarded == declaration else []
            if guarded != declaration and directory is self.top and not self.findcuda:
                directory.after.append(
                    f"if(TARGET {name})\n  target_link_libraries({directory.names[0]} PRIVATE {name})\nendif()"
                )
        for _ in range(chance.randint(0, 2)):
            self.put(directory, chance.choice(["-DNOISE", "-w", "--use_fast_math"]), share=0.5, may_reset=False)

    def link(self):
        if len(self.top.names) > 1 and not self.findcuda and self.chance.random() < 0.6:
            self.top.after.append(f"target_link_libraries({self.top.names[0]} PRIVATE {self.top.names[1]})")

    def put(self, directory, flags, share=0.3, may_reset=True, places=None):
        """In a place where nvcc reads them, unless others are given."""
        chance = self.chance
        before, after = places or ((FOR_FINDCUDA, []) if self.findcuda else (IN_DIRECTORY, ON_TARGET))
        place = chance.choice([p for p in (*before, *after) if may_reset or p != 'set(CMAKE_CUDA_FLAGS "FLAGS")'])
        # What the host's compiler refuses would make every change to its command safe.
        for_the_host = ["-DX=1", "-w", "-g", "-O2"] if places and chance.random() < 0.7 else None
        text = self.perhaps_under_a_test(
            self.written(place, flags, chance.choice(directory.names), for_the_host), share
        )
        (directory.before if place in before else directory.after).append(text)

    def give_debug(self, directory):
        target = self.chance.choice(directory.names)
        if self.findcuda:
            directory.before.append("list(APPEND CUDA_NVCC_FLAGS_DEBUG -G)")
            return
        in_debug = "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:Debug>>:-G>"
        way = self.chance.choice(
            [
                'string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")',
                f"target_compile_options({target} PRIVATE {in_debug})",
                f"if(B)\n  target_compile_options({target} PRIVATE {in_debug})\nendif()",
                'if(A)\n  string(APPEND CMAKE_CUDA_FLAGS " -G")\nendif()',
                'if(CMAKE_BUILD_TYPE STREQUAL "Debug")\n  string(APPEND CMAKE_CUDA_FLAGS " -G")\nendif()',
                f"set_property(SOURCE {target}.cu APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Debug>:-G>)",
            ]
        )
        (directory.after if target in way else directory.before).append(way)

    def plant(self):
        chance, directory = self.chance, self.chance.choice(self.directories)
        kind = chance.choice(["flag", "flag", "place", "place", "place", "clash", "other"])
        if chance.random() < 0.15:
            self.put(chance.choice(self.directories), "-Werror=all-warnings", may_reset=False)
        if kind == "clash" or chance.random() < 0.2:
            self.give_debug(chance.choice([directory, self.top]))
        if kind == "flag":
            self.put(directory, chance.choice(WRONG_FLAGS))
        elif kind == "clash":
            self.put(directory, chance.choice(["-lineinfo", "-lineinfo", "-Xptxas=-O3", "-Xptxas=-O1,-v"]))
        elif self.findcuda:
            self.put(directory, "-lineinfo", places=(IN_DIRECTORY[:3], FOR_FINDCUDA))
        elif kind == "place":
            self.put(directory, chance.choice(["-lineinfo", "-lineinfo", "-G"]), places=(WRONG_BEFORE, WRONG_AFTER))
        else:
            self.plant_another(directory)

    def plant_another(self, directory):
        top, way = self.top, self.chance.randrange(5)
        if way == 0:
            top.before.insert(0, "set(CMAKE_BUILD_TYPE Debug)")
        elif way == 1:
            directory.before.append(
                f"set(CMAKE_CUDA_ARCHITECTURES {self.chance.choice(['sm_86', '70 80-real', '61;86'])})"
            )
        elif way == 2:
            self.put(directory, "-lineinfo", places=(IN_DIRECTORY, []))
            source = f"${{CMAKE_CURRENT_SOURCE_DIR}}/{directory.names[0]}.cu"
            directory.after.append(
                f"add_custom_command(OUTPUT m.fatbin COMMAND ${{CMAKE_CUDA_COMPILER}} -fatbin -o m.fatbin {source} VERBATIM)\n"
                "add_custom_target(module ALL DEPENDS m.fatbin)"
            )
        else:
            others = " ".join(top.names)
            self.files["app.cu"] = ""
            top.after.append(f"add_executable(app app.cu)\ntarget_link_libraries(app PRIVATE {others})")
            options = self.chance.choice(["-lineinfo", "$<$<CONFIG:Release>:-lineinfo>", "$<$<BOOL:${A}>:-lineinfo>"])
            top.after.append(self.perhaps_under_a_test(f"target_compile_options(app PRIVATE {options})", 0.5))

    def write_out(self):
        """The first part of the top file may be one that a second project includes too."""
        header = "cmake_minimum_required(VERSION 3.24)\nproject(demo LANGUAGES CXX CUDA)\n"
        if self.findcuda:
            header = "cmake_minimum_required(VERSION 3.10)\nproject(demo CXX)\nfind_package(CUDA REQUIRED)\n"
        header += 'option(A "" OFF)\noption(B "" ON)\n'
        helper = "function(gpu_library name)\n  add_library(${name} ${ARGN})\nendfunction()\n"
        shared = {}
        if self.top.before and not self.findcuda and self.chance.random() < 0.2:
            shared["flags.cmake"] = "\n".join(self.top.before) + "\n"
            self.top.before = ["include(../flags.cmake)"]
            own = self.chance.choice(
                ["", 'string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")\n', "set(CMAKE_CUDA_FLAGS -DOWN)\n"]
            )
            shared["second/CMakeLists.txt"] = f"{header}include(../flags.cmake)\n{own}add_library(s s.cu s.cpp)\n"
            shared["second/s.cu"] = shared["second/s.cpp"] = ""
        for directory in self.directories:
            self.files[f"{directory.path}CMakeLists.txt"] = (header + helper) * (
                directory is self.top
            ) + directory.text()
        self.files = {f"first/{name}": text for name, text in self.files.items()} | shared
        self.tops = ["first", "second"] if shared else ["first"]
