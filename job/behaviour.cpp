#include "job/behaviour.h"

#include "base/values.h"

namespace rankcast {

void apply_behaviour(const Node& map, Behaviour& behaviour) {
  Fields fields(map);
  if (const Node* node = fields.optional("ideal")) behaviour.ideal = as_bool(*node);
  if (const Node* node = fields.optional("vocab_multiple")) behaviour.vocab_multiple = as_integer(*node, 1);
  fields.finish();
}

}  // namespace rankcast
