#include "model.h"

#include <stdio.h>

int main(void) {
  const ferrolect_model *model = model_model();
  ferrolect_session *session;
  ferrolect_status status = model->open(model, 1, &session);
  printf("status %d: %s\n", status, model->error());
  return 0;
}
