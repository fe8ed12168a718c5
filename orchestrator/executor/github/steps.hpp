#pragma once

#include <string>
#include <string_view>
#include "matrix/row.hpp"

namespace wheelhouse {

/// An Error unless this machine has the rows' CPU, or they are portable. On one of GitHub's own machines,
/// which is thrown away after the job, it deletes SDKs that no wheel needs, and adds swap.
void prepare_runner(const std::vector<Row>& rows);

/// Has GitHub Pages serve the site in that artifact of this run, and returns its address.
std::string deploy_to_pages(uint64_t artifact);

// Both take Markdown, and cut it short at a line's end where GitHub would refuse its length.

void add_to_job_summary(std::string_view report);

/// Edits the comment that an earlier run left on "OWNER/NAME#NUMBER", or else adds one.
void keep_comment_up_to_date(std::string_view pull_request, std::string_view report);

}  // namespace wheelhouse
