#pragma once

#include <string_view>

namespace wheelhouse {

// Both take Markdown, and cut it short at a line's end where GitHub would refuse its length.

void add_to_job_summary(std::string_view report);

/// Edits the comment that an earlier run left on "OWNER/NAME#NUMBER", or else adds one.
void keep_comment_up_to_date(std::string_view pull_request, std::string_view report);

}  // namespace wheelhouse
