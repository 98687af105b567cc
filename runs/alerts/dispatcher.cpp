// Throttling, queueing and retries.
#include "runs/alerts/dispatcher.h"

#include <fmt/core.h>

#include <utility>

namespace rankcast {

bool AlertGate::admit(const Alert& alert, Seconds now) {
  Lane& lane = lanes_.try_emplace(alert.kind, Lane{Throttle(frequency_)}).first->second;
  const bool admitted = lane.throttle.admit(now);
  lane.waiting = admitted || !needs_attention(alert.kind) ? std::nullopt : std::optional(alert);
  return admitted;
}

std::vector<Alert> AlertGate::release(Seconds now) {
  std::vector<Alert> due;
  for (auto& [kind, lane] : lanes_) {
    if (!lane.waiting || !lane.throttle.admit(now)) continue;
    due.push_back(std::move(*lane.waiting));
    lane.waiting.reset();
  }
  return due;
}

Courier::Courier(Destination destination, Seconds retry_pause)
    : destination_(std::move(destination)), retry_pause_(retry_pause), worker_([this] { work(); }) {}

void Courier::send(Message message) {
  const std::scoped_lock lock(mutex_);
  // A heartbeat that is still waiting is stale, whatever comes after it.
  std::erase_if(queue_, [](const Message& waiting) { return waiting.alert.kind == AlertKind::Ok; });
  if (queue_.size() < kLongestQueue) {
    queue_.push_back(std::move(message));
  } else {
    ++dropped_;
  }
  changed_.notify_one();
}

void Courier::finish() {
  {
    const std::scoped_lock lock(mutex_);
    finishing_ = true;
    changed_.notify_one();
  }
  if (worker_.joinable()) worker_.join();
}

std::vector<std::string> Courier::take_failures() {
  const std::scoped_lock lock(mutex_);
  if (dropped_ > 0 && queue_.empty()) {
    failures_.push_back(
        fmt::format("{} more alerts were not sent to {}", std::exchange(dropped_, 0), destination_.name));
  }
  return std::exchange(failures_, {});
}

void Courier::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return finishing_ || !queue_.empty(); });
    if (queue_.empty()) return;
    const Message message = std::move(queue_.front());
    queue_.pop_front();

    lock.unlock();
    const auto problem = deliver(message);
    lock.lock();
    if (!problem) continue;
    failures_.push_back(fmt::format("the {} alert of step {} did not reach {}: {}",
                                    name_of(message.alert.kind), message.alert.step, destination_.name,
                                    *problem));
    if (finishing_) dropped_ += std::exchange(queue_, {}).size();
  }
}

std::optional<std::string> Courier::deliver(const Message& message) const {
  // The next heartbeat is the retry of this one, and an alert would have to wait for the pauses.
  const int attempts = message.alert.kind == AlertKind::Ok ? 1 : kAttempts;
  std::chrono::duration<double> pause(retry_pause_.value);
  for (int attempt = 1;; ++attempt, pause *= 2) {
    auto problem = destination_.deliver(message);
    if (!problem || attempts == 1) return problem;
    if (attempt == attempts) return fmt::format("{} ({} attempts)", *problem, attempts);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace rankcast
