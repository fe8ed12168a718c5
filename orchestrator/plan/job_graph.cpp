#include "plan/job_graph.hpp"

#include "audit/row_wheels.hpp"
#include "os/text.hpp"

namespace wheelhouse {

JobGraph::JobGraph(const std::vector<Step>& steps, GraphOptions options)
    : steps_(steps), options_(std::move(options)), rows_(steps.size()), is_required_(steps.size()) {
  for (const Step& step : steps) {
    for (const size_t need : step.needs) {
      is_required_[need] = true;
    }
  }
  Job index{JobKind::index};
  for (size_t step = 0; step < steps.size(); ++step) {
    add_row(step);
    if (rows_[step].publish) {
      index.follows.push_back(*rows_[step].publish);
    }
  }
  if (options_.goal == JobKind::index) {
    add(std::move(index));
  }
}

size_t JobGraph::add(Job job) {
  jobs_.push_back(std::move(job));
  return jobs_.size() - 1;
}

void JobGraph::add_row(size_t step) {
  RowJobs& row = rows_[step];
  if (std::exchange(row.is_visited, true) || steps_[step].is_duplicate) {
    return;
  }
  Job publish{JobKind::publish, step};
  for (const size_t need : steps_[step].needs) {
    add_row(need);
    if (rows_[need].publish) {
      publish.needs.push_back(*rows_[need].publish);
    }
  }
  if (steps_[step].builds() && options_.can_build(steps_[step].row())) {
    add_build(step);
  }
  if (row.build && options_.goal >= JobKind::import_check) {
    row.import_check = add({JobKind::import_check, step, {*row.build}});
    publish.needs.push_back(*row.import_check);
  }
  if (options_.goal >= JobKind::publish &&
      (row.build || steps_[step].publishes_again() || steps_[step].status.needs_record)) {
    row.publish = add(std::move(publish));
  }
}

void JobGraph::add_build(size_t step) {
  const Row& row = steps_[step].row();
  std::vector<size_t> needs;
  for (const size_t need : steps_[step].needs) {
    if (rows_[need].build) {
      needs.push_back(*rows_[need].build);
    }
  }
  // A further Python then compiles only what includes Python's headers. Without CUDA it is not worth the
  // wait.
  const auto first = first_builds_.find(objects_name(row));
  const bool follows_first = first != first_builds_.end() && row.component.requires_cuda;
  const auto job = [&](JobKind kind) {
    return Job{kind, step, needs, follows_first ? std::vector{first->second} : std::vector<size_t>()};
  };
  if (options_.goal == JobKind::shard && !is_required_[step]) {
    add(job(JobKind::shard));
    return;
  }
  Job build = job(JobKind::build);
  // The build compiles whatever a shard leaves out, so it needs none of them.
  const int shards = options_.has_many_machines && row.settings.shards > 1 ? row.settings.shards : 0;
  for (int number = 0; number < shards; ++number) {
    build.follows.push_back(add(job(JobKind::shard)));
  }
  rows_[step].build = add(std::move(build));
  first_builds_.emplace(objects_name(row), *rows_[step].build);
}

void JobGraph::note_build(size_t step, const std::vector<WheelName>& wheels,
                          const std::vector<std::string>& required) {
  const Row& row = steps_[step].row();
  RowJobs& own = rows_[step];
  own.lacks_package = !absent_packages(row, wheels).empty();
  for (size_t index = 0; index < steps_.size() && (own.lacks_package || !required.empty()); ++index) {
    const Row& other = steps_[index].row();
    if (other.component.name != row.component.name) {
      if (rows_[index].build && other.component.serves(other.target, row.target) &&
          std::ranges::any_of(required, [&](const std::string& name) { return other.may_make(name); })) {
        own.providers.push_back(index);
      }
    } else if (own.lacks_package && own.publish && rows_[index].publish && !rows_[index].lacks_package &&
               other.target.arch != row.target.arch) {
      jobs_[*own.publish].follows.push_back(*rows_[index].publish);
    }
  }
  // What a provider requires in turn is known only now.
  for (size_t index = 0; index < rows_.size() && !own.providers.empty(); ++index) {
    if (const auto check = rows_[index].import_check;
        check && (index == step || std::ranges::count(jobs_[*check].follows, own.build) > 0)) {
      follow_providers(*check, step);
    }
  }
}

void JobGraph::follow_providers(size_t job, size_t step) {
  for (const size_t provider : rows_[step].providers) {
    if (std::ranges::count(jobs_[job].follows, rows_[provider].build) == 0) {
      jobs_[job].follows.push_back(rows_[provider].build.value());
      follow_providers(job, provider);
    }
  }
}

std::string objects_name(const Row& row) {
  return replace_all(row.id(), fmt::format("-py{}-", row.target.python), "-");
}

}  // namespace wheelhouse
