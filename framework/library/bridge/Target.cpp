// What a named CPU can do, which LLVM's C API does not say.

#include "mlir/CAPI/Support.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

extern "C" bool ferrolectCpuFeatures(MlirStringRef tripleName, MlirStringRef cpu,
                                     MlirStringCallback append, void *data) {
  Triple triple(unwrap(tripleName));
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return false;
  // Asked first of a generic subtarget, since an unknown name prints a warning.
  std::unique_ptr<MCSubtargetInfo> info(target->createMCSubtargetInfo(triple, "", ""));
  if (!info || !info->isCPUStringValid(unwrap(cpu)))
    return false;
  info.reset(target->createMCSubtargetInfo(triple, unwrap(cpu), ""));
  for (const SubtargetFeatureKV &feature : info->getEnabledProcessorFeatures())
    append(wrap(StringRef(std::string(feature.Key) + " ")), data);
  return true;
}
