#include "cpu/combine.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/calls.hpp"
#include "cpu/meeting.hpp"
#include "cpu/pipe.hpp"

// Rows go back the way that they came. Every pipe carries one source's tokens in their order, so a sum takes
// the heads of its pipes, and no row needs a label. Rows that lie in their rank's pool are not copied into a
// pipe: it only counts them, and they are summed from where they are.

namespace wheelhouse::ep {
namespace {

/// In the meeting. The first row of each of the sources that the receiver spreads follows it.
struct RowPlaces {
  uint64_t values;
  uint64_t weights;
  int64_t is_shared;
};

/// The input of a rank of our group, where we can read it.
struct Input {
  const Bf16* values;
  const float* weights;
  /// The next row for the tokens of each group.
  std::vector<int> next_row;
};

/// The rows that are to become one.
class Terms {
 public:
  Terms(const CombineInput& input, const SlotFormat& format)
      : input_(input), format_(format), topk_(input.topk.value_or(0)) {}

  void clear() {
    values_.clear();
    weights_.clear();
  }

  void add_biases(ptrdiff_t token) {
    for (const Bf16* bias : input_.biases) {
      values_.push_back(bias + token * input_.hidden);
    }
  }

  void add_row(const Input& input, ptrdiff_t row) {
    values_.push_back(input.values + row * input_.hidden);
    weights_.push_back(input.weights + row * topk_);
  }

  /// False if the pipe is empty.
  bool add_head(Pipe& pipe, Pass& pass) {
    const std::byte* slot = pipe.full_slot(pass);
    if (slot != nullptr) {
      values_.push_back(reinterpret_cast<const Bf16*>(slot));
      weights_.push_back(reinterpret_cast<const float*>(slot + format_.offset(kWeights)));
    }
    return slot != nullptr;
  }

  void sum_into_slot(std::byte* slot) const { sum(slot, slot + format_.offset(kWeights)); }

  void sum_into_result(const Combined& result, size_t token) const {
    sum(result.values.get() + token * format_.size(kValues),
        result.weights.get() + token * format_.size(kWeights));
  }

 private:
  void sum(std::byte* values, std::byte* weights) const {
    row_math().sum(values_, input_.hidden, reinterpret_cast<Bf16*>(values));
    for (ptrdiff_t slot = 0; slot < topk_; ++slot) {
      float total = 0;
      for (const float* row : weights_) {
        total += row[slot];
      }
      reinterpret_cast<float*>(weights)[slot] = total;
    }
  }

  const CombineInput& input_;
  const SlotFormat& format_;
  ptrdiff_t topk_;
  std::vector<const Bf16*> values_;
  std::vector<const float*> weights_;
};

struct Job {
  Mesh& mesh;
  const CombineInput& input;
  const Routes& routes;
  SlotFormat format;
  Combined result;
  /// Whether the ranks that map our memory read our input where it lies.
  bool is_input_shared = false;
  /// By lane.
  std::vector<std::optional<Input>> inputs;
};

/// Also proves that the previous call is over.
void exchange_row_places(Job& job, const Call& call) {
  Mesh& mesh = job.mesh;
  const Topology& topology = mesh.topology();
  const std::optional<size_t> values = mesh.results().offset_of(job.input.values);
  const std::optional<size_t> weights = mesh.results().offset_of(job.input.weights);
  job.is_input_shared = values && (weights || call.topk == 0);
  const RowPlaces ours{values.value_or(0), weights.value_or(0), job.is_input_shared ? 1 : 0};
  Meeting meeting(mesh, call);
  for (int peer = 0; peer < topology.ranks(); ++peer) {
    meeting.send(peer, ours, job.routes.first_rows_of_lane(topology.lane_of(peer)));
  }
  meeting.wait();

  job.inputs.resize(topology.lanes());
  for (int lane = 0; lane < topology.lanes(); ++lane) {
    const int peer = topology.rank_at(mesh.group(), lane);
    const auto theirs = meeting.body_from<RowPlaces>(peer);
    const std::span first_row(meeting.counts_from<RowPlaces>(peer), topology.groups());
    if (peer == mesh.rank()) {
      job.inputs[lane] = {job.input.values, job.input.weights, {first_row.begin(), first_row.end()}};
    } else if (theirs.is_shared != 0 && mesh.path_to(peer) == Path::shared_memory) {
      job.inputs[lane] = {reinterpret_cast<const Bf16*>(mesh.remote(peer, theirs.values)),
                          reinterpret_cast<const float*>(mesh.remote(peer, theirs.weights)),
                          {first_row.begin(), first_row.end()}};
    }
  }
}

/// Sends one source rank's rows to the rank of our group that spread them.
class Returner {
 public:
  Returner(Job& job, int source)
      : job_(job),
        pipe_(Pipe::to_lane(job.mesh, job.routes.topology.group_of(source),
                            job.routes.topology.lane_of(source), job.format)),
        row_(job.routes.first_row[source]),
        end_(job.routes.first_row[source + 1]) {
    if (job.is_input_shared && job.mesh.path_to(pipe_.peer()) == Path::shared_memory) {
      unread_ = end_ - std::exchange(row_, end_);
      pipe_.announce(unread_, unread_ * job.format.lanes_offset());
    }
  }

  void advance(Pass& pass) {
    // The caller may change its rows once the call has returned.
    if (unread_ > 0) {
      const uint64_t before = std::exchange(unread_, pipe_.untaken());
      pass.has_progressed = pass.has_progressed || unread_ < before;
      if (unread_ > 0) {
        pass.awaited.push_back(pipe_.peer());
      }
    }
    const SlotFormat& format = job_.format;
    for (int rows = 0; rows < kRowsPerTurn && row_ < end_; ++rows, ++row_) {
      std::byte* slot = pipe_.free_slot(pass);
      if (slot == nullptr) {
        break;
      }
      std::memcpy(slot, job_.input.values + row_ * job_.input.hidden, format.size(kValues));
      if (format.size(kWeights) > 0) {
        std::memcpy(slot + format.offset(kWeights), job_.input.weights + row_ * *job_.input.topk,
                    format.size(kWeights));
      }
      pipe_.push();
    }
    pipe_.flush(pass);
  }

 private:
  const Job& job_;
  Pipe pipe_;
  ptrdiff_t row_;
  ptrdiff_t end_;
  /// Of the rows that the peer reads where they lie.
  uint64_t unread_ = 0;
};

/// Sums our group's rows for each token of one source: into the result if there is only one group, else for
/// it.
class GroupSummer {
 public:
  GroupSummer(Job& job, int group)
      : job_(job), terms_(job.input, job.format), lanes_(job.routes.spread(group)), group_(group) {
    for (int lane = 0; lane < job.routes.topology.lanes(); ++lane) {
      inlets_.push_back(Pipe::to_lane(job.mesh, group, lane, job.format));
    }
    if (job.routes.topology.groups() > 1) {
      outlet_ = Pipe::to_group(job.mesh, group, job.format);
    }
  }

  void advance(Pass& pass) {
    for (int rows = 0; rows < kRowsPerTurn && token_ < lanes_.size() && sum_next(pass); ++rows) {
      pass.has_progressed = true;
      ++token_;
    }
    for (Pipe& inlet : inlets_) {
      inlet.flush(pass);
    }
    if (outlet_) {
      outlet_->flush(pass);
    }
  }

 private:
  bool sum_next(Pass& pass) {
    const LaneMask lanes = lanes_[token_];
    if (outlet_ && lanes == 0) {
      return true;
    }
    std::byte* slot = outlet_ ? outlet_->free_slot(pass) : nullptr;
    if ((outlet_ && slot == nullptr) || !gather(lanes, pass)) {
      return false;
    }
    if (outlet_) {
      terms_.sum_into_slot(slot);
      outlet_->push();
    } else {
      terms_.sum_into_result(job_.result, token_);
    }
    for (int lane = 0; lane < std::ssize(inlets_); ++lane) {
      if (has_lane(lanes, lane) && job_.inputs[lane]) {
        ++job_.inputs[lane]->next_row[group_];
      }
      if (has_lane(lanes, lane) && lane != job_.mesh.lane()) {
        inlets_[lane].pop();
      }
    }
    return true;
  }

  bool gather(LaneMask lanes, Pass& pass) {
    terms_.clear();
    if (!outlet_) {
      terms_.add_biases(static_cast<ptrdiff_t>(token_));
    }
    for (int lane = 0; lane < std::ssize(inlets_); ++lane) {
      if (!has_lane(lanes, lane)) {
        continue;
      }
      if (const std::optional<Input>& input = job_.inputs[lane]) {
        // No row may be counted as taken before it has been announced.
        if (lane != job_.mesh.lane() && inlets_[lane].full_slot(pass) == nullptr) {
          return false;
        }
        terms_.add_row(*input, input->next_row[group_]);
      } else if (!terms_.add_head(inlets_[lane], pass)) {
        return false;
      }
    }
    return true;
  }

  Job& job_;
  Terms terms_;
  const std::vector<LaneMask>& lanes_;
  std::vector<Pipe> inlets_;
  std::optional<Pipe> outlet_;
  int group_;
  size_t token_ = 0;
};

/// Sums the groups' sums for each of our tokens.
class FinalSummer {
 public:
  explicit FinalSummer(Job& job) : job_(job), terms_(job.input, job.format) {
    for (int group = 0; group < job.routes.topology.groups(); ++group) {
      inlets_.push_back(Pipe::to_group(job.mesh, group, job.format));
    }
  }

  void advance(Pass& pass) {
    for (int rows = 0; rows < kRowsPerTurn && token_ < job_.routes.tokens && sum_next(pass); ++rows) {
      pass.has_progressed = true;
      ++token_;
    }
    for (Pipe& inlet : inlets_) {
      inlet.flush(pass);
    }
  }

 private:
  bool went_to(size_t group) const { return job_.routes.sent[group][token_] != 0; }

  bool sum_next(Pass& pass) {
    terms_.clear();
    terms_.add_biases(token_);
    for (size_t group = 0; group < inlets_.size(); ++group) {
      if (went_to(group) && !terms_.add_head(inlets_[group], pass)) {
        return false;
      }
    }
    terms_.sum_into_result(job_.result, token_);
    for (size_t group = 0; group < inlets_.size(); ++group) {
      if (went_to(group)) {
        inlets_[group].pop();
      }
    }
    return true;
  }

  const Job& job_;
  Terms terms_;
  std::vector<Pipe> inlets_;
  int token_ = 0;
};

}  // namespace

Combined combine(Mesh& mesh, const CombineInput& input, const Routes& routes) {
  require_own_routes(mesh.topology(), mesh.rank(), routes);
  const Call call = combine_call(input, routes, routes.rows());
  Job job{mesh, input, routes, SlotFormat(call), {}};
  require_pipe_room(mesh.layout(), mesh.has_unmapped_pair(), job.format);
  job.result = {mesh.results().allocate(routes.tokens * job.format.size(kValues)),
                mesh.results().allocate(routes.tokens * job.format.size(kWeights))};
  exchange_row_places(job, call);

  const Topology& topology = mesh.topology();
  std::vector<Returner> returners;
  std::vector<GroupSummer> group_summers;
  std::vector<FinalSummer> final_summers;
  for (int source = 0; source < topology.ranks(); ++source) {
    if (topology.lane_of(source) != mesh.lane()) {
      returners.emplace_back(job, source);
    } else {
      group_summers.emplace_back(job, topology.group_of(source));
    }
  }
  if (topology.groups() > 1) {
    final_summers.emplace_back(job);
  }
  run_tasks(mesh, call, returners, group_summers, final_summers);
  return job.result;
}

}  // namespace wheelhouse::ep
