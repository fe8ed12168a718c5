#pragma once

#include <string>
#include <vector>

#include "plan/job_graph.hpp"

namespace wheelhouse {

constexpr size_t kMostMatrixJobs = 256;

/// How many of these rows are sure to fit one batch.
size_t rows_per_batch(const std::vector<Row>& rows);

/// The rows to build, in batches that each fit one matrix and one job's output. A row holds all that its
/// job needs to know, the source's revision and the fingerprint included.
class Batches {
 public:
  /// Followers wait for a first row that differs from them only in Python.
  enum class Wave { first, followers };

  explicit Batches(const std::vector<Step>& steps);
  static Batches read(const fs::path& file);

  void write(const fs::path& file) const;
  size_t size() const { return batches_.size(); }
  /// The batches' numbers, which start at 1, as a JSON array.
  std::string numbers() const;
  /// Some of a batch's rows, as a JSON array on one line. Empty text if there are none.
  std::string rows(size_t number, Wave wave) const;

 private:
  Batches() = default;

  std::vector<std::string> batches_;
};

}  // namespace wheelhouse
