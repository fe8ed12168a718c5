#include "doctor/choice.hpp"

#include "doctor/host_fit.hpp"
#include "host/machine.hpp"
#include "os/text.hpp"
#include "wheel/fatbin.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

bool python_tags_fit(const WheelName& name, const Interpreter& python) {
  const PythonVersion version = PythonVersion::parse(python.version);
  if (python.implementation != "cpython") {
    return name.abi == "none" && name.python.starts_with("py") && name.fits_python(version);
  }
  if (python.free_threaded && name.abi != "none") {
    return name.abi == fmt::format("cp{}{}t", version.major(), version.minor());
  }
  return name.fits_python(version);
}

bool python_is_allowed(const std::string& requires_python, const Interpreter& python) {
  return requires_python_admits(requires_python, Version::parse(python.version).value());
}

std::string describe_python(const Interpreter& python) {
  return fmt::format("{}{} {}", python.free_threaded ? "free-threaded " : "",
                     python.implementation == "cpython" ? "Python" : python.implementation, python.version);
}

class Judge {
 public:
  Judge(const WheelNeeds& wheel, const LocalEnvironment& here) : wheel_(wheel), here_(here) {}

  void check_platform() {
    const WheelName& name = wheel_.name;
    if (!name.fits_arch(here_.arch)) {
      refuse("cpu", fmt::format("it is for {}, and this machine is Linux on {}", name.platform, here_.arch));
    }
    if (!python_tags_fit(name, *here_.python)) {
      refuse("python", fmt::format("it is for {}-{}, and this is {}", name.python, name.abi,
                                   describe_python(*here_.python)));
    } else if (!python_is_allowed(wheel_.requires_python, *here_.python)) {
      findings_.push_back({"python", Severity::error,
                           fmt::format("it requires Python {}, and this is {}", wheel_.requires_python,
                                       here_.python->version),
                           "use another Python"});
    }
    const std::string& glibc =
        wheel_.glibc.empty() || is_newer(wheel_.tag_glibc, wheel_.glibc) ? wheel_.tag_glibc : wheel_.glibc;
    if (is_newer(glibc, here_.glibc) || (!glibc.empty() && here_.glibc.empty())) {
      findings_.push_back({"glibc", Severity::error,
                           fmt::format("it needs glibc {}, and this machine has {}", glibc,
                                       here_.glibc.empty() ? "none" : here_.glibc),
                           fmt::format(R"(use a newer system, or build it with manylinux: "{}")",
                                       replace_all(glibc_to_build_for(here_.glibc), ".", "_"))});
    }
  }

  void check_host() {
    if (wheel_.name.fits_arch(here_.arch)) {
      std::ranges::move(unmet_host_needs(wheel_.host, here_), std::back_inserter(findings_));
    }
  }

  void check_torch() {
    const InstalledTorch* torch = here_.torch();
    if (wheel_.torch.empty()) {
      return;
    }
    if (torch == nullptr) {
      findings_.push_back(
          {"no-torch", Severity::warning,
           fmt::format("it is for torch {}, and no torch is installed", wheel_.torch),
           wheel_.cuda.empty()
               ? ""
               : fmt::format("when you install that torch, check that you get its build for {}",
                             cuda_label(wheel_.cuda))});
      return;
    }
    const std::string both =
        fmt::format("it is for torch {}, and torch {} is installed", wheel_.torch, torch->version);
    if (major_minor(wheel_.torch) != major_minor(torch->version)) {
      refuse("torch", both);
    } else if (!agrees(wheel_.torch, torch->public_version())) {
      findings_.push_back({"torch", Severity::warning, both + "; torch does not promise that they agree",
                           matrix_advice(here_, wheel_)});
    }
    if (!wheel_.cuda.empty() && !agrees(major_minor(wheel_.cuda), torch->cuda)) {
      refuse("cuda",
             fmt::format("it is for CUDA {}, and the installed torch is built {}", major_minor(wheel_.cuda),
                         torch->cuda.empty() ? "without CUDA" : "with CUDA " + torch->cuda));
    }
    if (wheel_.cxx11_abi && torch->cxx11_abi && wheel_.cxx11_abi != torch->cxx11_abi) {
      refuse("cxx11-abi", fmt::format("it is built {} the C++11 ABI, unlike the installed torch",
                                      *wheel_.cxx11_abi ? "with" : "without"));
    }
  }

  void check_gpus() {
    if (auto obstacle = driver_obstacle(here_, "it", wheel_.cuda)) {
      if (here_.torch() == nullptr) {
        obstacle->fix += ", or " + matrix_advice(here_, wheel_);
      }
      findings_.push_back(std::move(*obstacle));
    }
    if (here_.gpu_archs.empty() && (!wheel_.gpu_code.empty() || !wheel_.cuda.empty())) {
      check_vendor();
    }
    for (const auto& [library, code] : wheel_.gpu_code) {
      for (const GpuArch& gpu : here_.gpu_archs) {
        check_code(library.empty() ? "it" : library, code, gpu);
      }
    }
  }

  const ProblemList& findings() const { return findings_; }

 private:
  /// "2.11" agrees with "2.11.1", and "2.11.0" does not.
  static bool agrees(const std::string& wanted, const std::string& found) {
    return (found + ".").starts_with(wanted + ".");
  }

  void refuse(const char* code, std::string message) {
    findings_.push_back({code, Severity::error, std::move(message), matrix_advice(here_, wheel_)});
  }

  void check_vendor() {
    const auto usable = std::ranges::find(here_.accelerators, "", &Accelerator::fault);
    if (here_.nvidia() == nullptr && usable != here_.accelerators.end()) {
      findings_.push_back(
          {"vendor", Severity::error,
           fmt::format("it is built with NVIDIA's CUDA, and this machine's accelerators are {}'s",
                       usable->vendor),
           "use that vendor's build of the package"});
    } else if (!wheel_.gpu_code.empty()) {
      findings_.push_back({"no-gpu", Severity::warning,
                           "its kernels were not checked, as no GPU's compute capability is known",
                           "name the GPUs that it is to run on, as in --gpu-archs 9.0"});
    }
  }

  void check_code(const std::string& subject, const std::vector<GpuCode>& all_code, const GpuArch& gpu) {
    std::vector<std::string> present;
    bool has_ptx = false;
    for (const GpuCode& code : all_code) {
      if (code.runs_on(gpu) && code.kind == GpuCodeKind::cubin) {
        return;
      }
      has_ptx = has_ptx || code.runs_on(gpu);
      if (const std::string text = code.arch.text() + (code.kind == GpuCodeKind::ptx ? " PTX" : "");
          std::ranges::count(present, text) == 0) {
        present.push_back(text);
      }
    }
    Problem finding{"gpu-arch", Severity::error,
                    fmt::format("{} has no code for compute capability {}, only for {}", subject, gpu.text(),
                                join(present, ", ")),
                    fmt::format("add {} to the torch_cuda_arch_list of {}", gpu.text(),
                                wheel_.component.empty() ? "its build" : wheel_.component)};
    if (has_ptx) {
      const std::string driver_cuda = here_.driver_cuda();
      const std::string needed =
          wheel_.host.ptx_version.empty() ? major_minor(wheel_.cuda) : cuda_for_ptx(wheel_.host.ptx_version);
      // Of some drivers only the major version is known.
      const bool is_too_new =
          is_newer(needed, contains(driver_cuda, ".") ? driver_cuda : driver_cuda + ".99");
      finding.code = "ptx";
      finding.severity = is_too_new ? Severity::error : Severity::warning;
      finding.message = fmt::format(
          "{} has only PTX for compute capability {}, which {}", subject, gpu.text(),
          is_too_new ? fmt::format("this driver, of CUDA {}, is too old to compile: that takes CUDA {}",
                                   driver_cuda, needed)
                     : "the driver must compile on first use");
    }
    findings_.push_back(std::move(finding));
  }

  const WheelNeeds& wheel_;
  const LocalEnvironment& here_;
  ProblemList findings_;
};

std::string cuda_to_build_with(const LocalEnvironment& here, const WheelNeeds& like) {
  std::string cuda = like.cuda;
  if (here.torch() != nullptr && !here.torch()->cuda.empty()) {
    cuda = major_minor(cuda) == here.torch()->cuda ? cuda : here.torch()->cuda;
  } else if (cuda.empty() || driver_obstacle(here, "", cuda)) {
    cuda = here.driver_cuda();
  }
  while (!cuda.empty() && std::ranges::count(cuda, '.') < 2) {
    cuda += ".0";
  }
  return cuda;
}

}  // namespace

bool installers_accept(const WheelNeeds& wheel, const LocalEnvironment& here) {
  return wheel.name.fits_arch(here.arch) && python_tags_fit(wheel.name, *here.python) &&
         python_is_allowed(wheel.requires_python, *here.python) && !is_newer(wheel.tag_glibc, here.glibc);
}

ProblemList judge(const WheelNeeds& wheel, const LocalEnvironment& here) {
  Judge judge(wheel, here);
  judge.check_platform();
  judge.check_host();
  judge.check_torch();
  judge.check_gpus();
  return judge.findings();
}

std::string matrix_advice(const LocalEnvironment& here, const WheelNeeds& like) {
  const InstalledTorch* torch = here.torch();
  if (here.python->free_threaded || here.python->implementation != "cpython") {
    return "use an ordinary CPython, which is all that wheelhouse builds for";
  }
  if (torch != nullptr && torch->cuda.empty() && !like.torch.empty() && !like.cuda.empty()) {
    return fmt::format("install the {} build of torch {}", cuda_label(like.cuda), like.torch);
  }
  // An index may say anything, and this line is for pasting into YAML.
  const auto or_blank = [](const std::string& version) {
    return std::string(Version::parse(version) ? trim(version) : "X.Y.Z");
  };
  const bool cxx11_abi =
      (torch != nullptr && torch->cxx11_abi ? torch->cxx11_abi : like.cxx11_abi).value_or(true);
  return fmt::format(
      R"(build it for this build_matrix entry: {{ arch: {}, python: "{}", cuda: "{}", torch: "{}", cxx11_abi: "{}" }})",
      here.arch, major_minor(here.python->version), or_blank(cuda_to_build_with(here, like)),
      or_blank(torch != nullptr ? torch->public_version() : like.torch), cxx11_abi ? "TRUE" : "FALSE");
}

}  // namespace wheelhouse
