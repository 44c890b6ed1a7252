package site

import "context"

// CheckRacks refuses a rack that the site does not have, so that a misspelt rack does not pass for an empty one.
func (s Site) CheckRacks(ctx context.Context, racks []string) error {
	if len(racks) == 0 {
		return nil
	}
	unknown, err := s.Store.SurveyRacksUnknown(ctx, cleanRacks(racks))
	if err != nil || len(unknown) == 0 {
		return err
	}
	return NotFound.errorf("there is no rack %q: `muster racks list` shows them", unknown[0])
}
