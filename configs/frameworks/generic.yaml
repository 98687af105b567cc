description: Megatron's costs with no launch rules, for a trainer of your own
base: megatron
inherits_rules: false

behaviour:
  stages_saved_shards: false
  widens_saved_state: false

variants:
  # Hiding expert and pipeline traffic under the opposite pass is the point of these schedules.
  - when: {schedule: [dualpipe, dualpipe-v]}
    defaults: {overlap.pp: true}
  - when: {schedule: [dualpipe, dualpipe-v], ep: {above: 1}}
    defaults: {overlap.ep: true}
