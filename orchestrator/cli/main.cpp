#include "cli/command.hpp"
#include "compat/importer.hpp"
#include "jobs/failures.hpp"
#include "launcher/launcher.hpp"
#include "os/console.hpp"
#include "os/error.hpp"
#include "os/interrupt.hpp"

int main(int argc, char** argv) {
  wheelhouse::handle_interrupts();
  wheelhouse::accept_other_repositories();
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const std::optional<int> status = wheelhouse::run_as_launcher(arguments);
    return status ? *status : wheelhouse::run_command_line(arguments);
  } catch (const wheelhouse::Interrupted& interruption) {
    wheelhouse::note("interrupted; nothing is lost, and the same command goes on from here");
    interruption.end_process();
  } catch (const wheelhouse::UsageError& error) {
    wheelhouse::report_error(error.what());
    return 2;
  } catch (const wheelhouse::Unfinished& error) {
    wheelhouse::report_error(error.what());
    return wheelhouse::Unfinished::kExitStatus;
  } catch (const std::exception& error) {
    wheelhouse::report_error(error.what());
    return 1;
  }
}
