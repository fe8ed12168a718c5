#include "host/interpreter.hpp"

#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// Each fact is a line with a prefix, as start-up files may print too. The C++ ABI shows in how libc10
/// spells the std::string of a function that every extension calls.
constexpr const char* kInterpreterProbe = R"probe(
import sys
sys.path = [folder for folder in sys.path if folder]
import importlib.util, os, re, sysconfig

def say(name, value):
    print("\nwheelhouse.%s=%s" % (name, value))

def read(*path):
    try:
        with open(os.path.join(*path), "rb") as file:
            return file.read()
    except OSError:
        return b""

say("program", sys.executable)
say("version", "%d.%d.%d" % sys.version_info[:3])
say("implementation", sys.implementation.name)
say("free_threaded", bool(sysconfig.get_config_var("Py_GIL_DISABLED")))
say("own_packages", sysconfig.get_path("platlib"))
marker = os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
say("is_managed", sys.prefix == sys.base_prefix and os.path.exists(marker))
say("packages", os.pathsep.join(folder for folder in sys.path if folder.endswith("-packages")))
torch = importlib.util.find_spec("torch")
if torch and torch.origin:
    folder = os.path.dirname(torch.origin)
    say("torch_packages", os.path.dirname(folder))
    source = read(folder, "version.py").decode(errors="replace")
    for name, value in re.findall(r"(?m)^(__version__|cuda)\b[^=\n]*= *['\"]([^'\"\n]*)", source):
        say(name, value)
    string = re.search(rb"torchCheckFailEPKcS2_jRK(NSt7__cxx11|Ss)", read(folder, "lib", "libc10.so"))
    if string:
        say("cxx11_abi", string.group(1) != b"Ss")
)probe";

std::string run_probe(const std::string& program) {
  try {
    return output_of(
        {.arguments = {program, "-B", "-c", kInterpreterProbe}, .timeout = std::chrono::seconds(60)});
  } catch (const Error& error) {
    throw Error("{} is not a working Python 3; name one with --python. {}", program, error.what());
  }
}

}  // namespace

std::string python_program(const std::string& program_or_folder) {
  const fs::path inside = fs::path(program_or_folder) / "bin/python";
  return !program_or_folder.empty() && fs::exists(inside) ? inside.string() : program_or_folder;
}

Interpreter inspect_interpreter(const std::string& program) {
  const std::string answer = run_probe(python_program(program));
  const auto fact = [&](std::string_view name) {
    return std::string(
        split_once(split_once(answer, fmt::format("\nwheelhouse.{}=", name)).second, "\n").first);
  };
  Interpreter python{fact("program"),
                     fact("version"),
                     fact("implementation"),
                     fact("free_threaded") == "True",
                     fact("is_managed") == "True",
                     fact("own_packages"),
                     split_words(fact("packages"), ":")};
  if (python.version.empty()) {
    throw Error("{} is not a Python interpreter; name one with --python", program);
  }
  if (!fact("__version__").empty()) {
    const std::string abi = fact("cxx11_abi");
    python.torch = {fact("__version__"), fact("cuda"),
                    abi.empty() ? std::nullopt : std::optional(abi == "True"), fact("torch_packages")};
  }
  return python;
}

}  // namespace wheelhouse
