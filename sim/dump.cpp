// The middle values of an estimate as text.
#include "model/graph/program_text.h"
#include "sim/estimate.h"
#include "sim/walk/script.h"

namespace rankcast {

std::string dump(const Job& job, Dump stage) {
  const Schedule schedule = schedule_of(job);
  const auto program = [&](Lowering until) { return lower(job, traits_of(schedule), until).program; };
  switch (stage) {
    case Dump::Program:
      return to_text(program(Lowering::Built), Layouts::Stated);
    case Dump::Completed:
      return to_text(program(Lowering::Completed), Layouts::All);
    case Dump::Differentiated:
      return to_text(program(Lowering::Differentiated), Layouts::Stated);
    case Dump::Lowered:
      return to_text(program(Lowering::Lowered), Layouts::All);
    case Dump::Schedule:
      return to_csv(schedule);
    case Dump::Dot:
      return to_dot(program(Lowering::Lowered));
  }
  return {};
}

}  // namespace rankcast
