/* The steps of register allocation. Each takes one bank, on that bank's graph. */
#ifndef WK_GCN_REGALLOC_REGALLOC_H
#define WK_GCN_REGALLOC_REGALLOC_H

#include "gcn/live.h"
#include "gcn/regalloc/bankset.h"

/* The most that an entry may have to keep for reaching scratch. */
enum { GCN_SCRATCH_SET_UP_SGPRS = 12 };

/* Sets gcn_function.allocatable from the options, the function's attributes and its layout. */
void gcn_set_budget(const compilation *c, ir_function *f);
/* How many VGPRs and AGPRs the function may have in all, where they are one file. */
unsigned gcn_room_for_agprs(const ir_function *f);
/* Makes AGPRs allocatable, which may take VGPRs away. */
void gcn_share_budget_with_agprs(ir_function *f);
/* The most registers of the bank that cost no more waves than `count` of them do. */
unsigned gcn_registers_at_same_occupancy(const ir_function *f, ir_bank bank, unsigned count);
/* Attributes only wish for a budget, so this may raise it by `missing` registers. Else it fails
 * the compile, saying how large the budget would have to be. */
void gcn_stretch_budget(ir_function *f, ir_bank bank, unsigned missing);

bool gcn_may_spill(const ir_function *f, const liveness *live, ir_bank bank);
/* Makes the bank's values fit its allocatable registers, and those that cross a call fit what it
 * preserves. True if that changed the code, and so the liveness. */
bool gcn_spill(ir_function *f, const liveness *live, ir_bank bank);
/* Renumbers the slots, which the spiller names after values, so that disjoint lifetimes share one. */
void gcn_pack_spill_slots(ir_function *f, ir_bank bank);
/* Where each value will be wanted, in all banks. It uses the instructions' marks, and holds until code is
 * spilled or its copies are lowered. */
typedef struct affinities affinities;
affinities *gcn_find_affinities(const ir_function *f);
/* Gives every operand of the bank a register, inserting parallel copies. It cannot fail after gcn_spill. */
void gcn_assign_registers(ir_function *f, const liveness *live, affinities *wishes, ir_bank bank);
/* Follows values through registers and slots, and fails if an operand finds another than its own. */
void gcn_check_allocation(ir_function *f, ir_bank bank);
/* Turns parallel copies into moves, drops phis, and leaves operands that name registers alone. `banks` has a
 * bit for each bank to do so in. */
void gcn_lower_copies(ir_function *f, unsigned banks);

#endif
