// A settings page made of MUI's components. What the person cannot see has the word "unseen" in it.
import * as M from '@mui/material'
import { useState } from 'react'
import { createRoot } from 'react-dom/client'

const Icon = () => <M.SvgIcon><path d="M4 4h16v16H4z" /></M.SvgIcon>

const Form = () => (
  <M.Stack component="form" spacing={2}>
    <M.Typography variant="h4" component="h1">Your profile</M.Typography>
    <M.TextField label="Full name" defaultValue="Ada Lovelace" required />
    <M.TextField label="Email" type="email" defaultValue="ada@" error helperText="Enter a whole address." />
    <M.TextField label="Phone" variant="filled" />
    <M.TextField label="Customer number" defaultValue="C-1815" disabled />
    <M.TextField label="Seats" type="number" defaultValue={3} />
    <M.TextField label="About you" multiline defaultValue="I write programs." />
    <M.TextField label="Country" select defaultValue={42}>
      <M.MenuItem value={41}>France</M.MenuItem>
      <M.MenuItem value={42}>Germany</M.MenuItem>
    </M.TextField>
    <M.Autocomplete options={['English', 'German']} defaultValue="English" renderInput={(input) => <M.TextField {...input} label="Language" />} />
    <M.FormControl>
      <M.FormLabel id="plan">Plan</M.FormLabel>
      <M.RadioGroup aria-labelledby="plan" defaultValue="team">
        <M.FormControlLabel value="free" control={<M.Radio />} label="Free" />
        <M.FormControlLabel value="team" control={<M.Radio />} label="Team" />
      </M.RadioGroup>
    </M.FormControl>
    <M.FormControlLabel control={<M.Checkbox defaultChecked />} label="Send me the newsletter" />
    <M.FormControlLabel control={<M.Checkbox disabled />} label="Send me offers" />
    <M.FormControlLabel control={<M.Switch defaultChecked />} label="Dark mode" />
    <M.Slider aria-label="Volume" defaultValue={30} />
    <M.Stack direction="row">
      <M.Button>Cancel</M.Button>
      <M.Button variant="contained">Save</M.Button>
    </M.Stack>
  </M.Stack>
)

function Rest() {
  const [isAsking, setAsking] = useState(false)
  const [anchor, setAnchor] = useState(null)
  return (
    <>
      <M.Breadcrumbs aria-label="Trail"><M.Link href="/">Home</M.Link><M.Link href="/settings">Settings</M.Link></M.Breadcrumbs>
      <M.Tabs value={1} aria-label="Sections"><M.Tab label="General" /><M.Tab label="Billing" /><M.Tab label="Audit" disabled /></M.Tabs>
      <M.Alert severity="warning" onClose={() => {}}>Your trial ends soon.</M.Alert>
      <M.ToggleButtonGroup value="left" exclusive aria-label="Alignment">
        <M.ToggleButton value="left" aria-label="Left"><Icon /></M.ToggleButton>
        <M.ToggleButton value="right" aria-label="Right"><Icon /></M.ToggleButton>
      </M.ToggleButtonGroup>
      <M.Tooltip title="Help"><M.IconButton href="/help"><Icon /></M.IconButton></M.Tooltip>
      <M.Chip label="Urgent" onClick={() => {}} />
      <M.Rating defaultValue={2} max={3} />
      <M.LinearProgress variant="determinate" value={60} aria-label="Upload" />
      <M.Accordion defaultExpanded><M.AccordionSummary>Shipping</M.AccordionSummary><M.AccordionDetails>Two days.</M.AccordionDetails></M.Accordion>
      <M.Accordion><M.AccordionSummary>Returns</M.AccordionSummary><M.AccordionDetails><M.Button>unseen fold</M.Button></M.AccordionDetails></M.Accordion>
      <M.Collapse in={false}>unseen collapse</M.Collapse>
      <M.Fade in={false}><p>unseen fade</p></M.Fade>
      <M.Drawer variant="persistent" open={false}>unseen drawer</M.Drawer>
      <M.Dialog open={false} keepMounted><M.DialogTitle>unseen dialog</M.DialogTitle></M.Dialog>
      <M.List>
        {['Milk', 'Eggs'].map((name, i) => (
          <M.ListItem key={name} secondaryAction={<M.IconButton aria-label={`Remove ${name}`}><Icon /></M.IconButton>}>
            <M.Checkbox defaultChecked={i === 0} slotProps={{ input: { 'aria-labelledby': name } }} />
            <M.ListItemText id={name} primary={name} />
          </M.ListItem>
        ))}
      </M.List>
      <M.Table aria-label="Ledger">
        <M.TableHead>
          <M.TableRow>
            <M.TableCell sortDirection="asc"><M.TableSortLabel active>Item</M.TableSortLabel></M.TableCell>
            <M.TableCell>Debit</M.TableCell>
            <M.TableCell>Credit</M.TableCell>
          </M.TableRow>
        </M.TableHead>
        <M.TableBody>
          {[['Rent', 900, ''], ['Refund', '', 40]].map((row) => (
            <M.TableRow key={row[0]}>{row.map((cell, i) => <M.TableCell key={i}>{cell}</M.TableCell>)}</M.TableRow>
          ))}
        </M.TableBody>
      </M.Table>
      <M.Pagination count={3} page={1} />
      <M.Button onClick={(event) => setAnchor(event.currentTarget)}>More</M.Button>
      <M.Menu open={anchor !== null} anchorEl={anchor} onClose={() => setAnchor(null)}>
        <M.MenuItem>Export</M.MenuItem>
        <M.MenuItem disabled>Archive</M.MenuItem>
      </M.Menu>
      <M.Button onClick={() => setAsking(true)}>Delete account</M.Button>
      <M.Dialog open={isAsking}>
        <M.DialogTitle>Delete your account?</M.DialogTitle>
        <M.DialogContent><M.TextField label="Reason" defaultValue="Moving on" /></M.DialogContent>
        <M.DialogActions><M.Button>Keep it</M.Button><M.Button>Delete</M.Button></M.DialogActions>
      </M.Dialog>
    </>
  )
}

export const render = (element, { formOnly }) => createRoot(element).render(<><Form />{!formOnly && <Rest />}</>)
