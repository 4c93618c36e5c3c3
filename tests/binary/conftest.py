import pytest

from culens.binary.model import BinaryError
from culens.binary.names import parse_name
from culens.binary.reader import read_contents
from harness import Folder


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """`scale` with -G and `shift` without, in each form. Tests copy what they need."""
    folder = Folder(tmp_path_factory.mktemp("built"))
    folder.sh(
        """
        nvcc -c -G -Xcompiler -fPIC kernel.cu -o debug.o && nvcc -c -Xcompiler -fPIC other.cu -o good.o
        for form in cubin ptx fatbin; do nvcc -$form -G kernel.cu -o debug.$form; nvcc -$form other.cu -o good.$form; done
        g++ -shared debug.o good.o -o debug.so && g++ -shared good.o -o good.so && ar rcs debug.a good.o debug.o
        g++ -c host.cpp && rm *.cu *.cpp
        """
    )
    return folder


@pytest.fixture
def stocked(built, folder):
    folder.sh(f"cp '{built.path}'/* .")
    return folder


@pytest.fixture
def verdict():
    """The names of a file's unoptimised functions, and its problems."""

    def judge(path):
        try:
            contents = read_contents(str(path))
        except BinaryError as error:
            return set(), [str(error)]
        symbols = {symbol for image in contents.images for symbol in image.unoptimised.split()}
        return {parse_name(symbol).base for symbol in symbols}, list(contents.problems)

    return judge
