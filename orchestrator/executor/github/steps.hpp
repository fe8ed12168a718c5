#pragma once

#include <string>
#include <string_view>
#include "matrix/row.hpp"

namespace wheelhouse {

/// An Error unless this machine has the row's CPU, or the row is portable.
void require_runner_arch(const Row& row);

/// Whether this is one of GitHub's own machines, which is thrown away after the job.
bool is_hosted_runner();

/// Deletes SDKs that no wheel needs, and adds swap. What fails is only a warning: the build may still fit.
void make_room_on_hosted_runner();

// Both take Markdown, and cut it short at a line's end where GitHub would refuse its length.

void add_to_job_summary(std::string_view report);

/// Edits the comment that an earlier run left on "OWNER/NAME#NUMBER", or else adds one.
void keep_comment_up_to_date(std::string_view pull_request, std::string_view report);

}  // namespace wheelhouse
