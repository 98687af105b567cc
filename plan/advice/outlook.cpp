// Asks for the advice that the verdict calls for.
#include "plan/advice/outlook.h"

#include "job/methods/length_limit.h"

namespace rankcast {

Outlook outlook_of(const JobDocument& job, const Estimate& estimate, bool advises,
                   const StateTest& tool_states) {
  const bool fits = estimate.verdict == Verdict::Fits;
  Outlook outlook{.sought_advice = advises || !fits,
                  .imbalance_limit = imbalance_limit(estimate),
                  .length_limit = length_limit(estimate),
                  .run = whole_run(estimate)};
  if (outlook.sought_advice)
    outlook.advice =
        fits ? advise_for_speed(job, estimate, tool_states) : advise_to_fit(job, estimate, tool_states);
  return outlook;
}

}  // namespace rankcast
