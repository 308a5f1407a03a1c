/* A library's model. The header, and the macros that describe this model, go in front. */

/* The runtime's interface/exports.rs defines these, and reads `compiled`. */
ferrolect_status ferrolect_open(const ferrolect_model *, size_t, ferrolect_session **);
ferrolect_status ferrolect_call(ferrolect_session *, const ferrolect_input *, size_t,
                                ferrolect_output *, size_t, void *);
void ferrolect_close(ferrolect_session *);
const char *ferrolect_error(void);

int32_t ferrolect_entry(void *frame);

static const struct {
  ferrolect_model model;
  int32_t (*entry)(void *frame);
  const char *features;
  const char *ptx;
} compiled = {
    {FERROLECT_VERSION, DEVICE, INPUTS, OUTPUTS, ferrolect_open, ferrolect_call, ferrolect_close,
     ferrolect_error},
    ferrolect_entry,
    FEATURES,
    PTX,
};

const ferrolect_model *ferrolect_get_model(void) { return &compiled.model; }
const ferrolect_model *GETTER(void) { return &compiled.model; }
