<!-- A Panda holds the tool of cup.xml beside a thick-bottomed glass, which is fixed to a bench. -->
<mujoco model="pour">
  <include file="handling.xml"/>

  <worldbody>
    <camera name="video" pos="0.715 -0.68 0.4" xyaxes="0.965 0.262 0 -0.08 0.295 0.952" fovy="27"/>
    <camera name="observation" pos="0.6 -0.55 0.36" xyaxes="0.985 0.172 0 -0.055 0.315 0.947"
            fovy="36"/>

    <body name="bench" pos="0.55 -0.15 0.12">
      <site name="bench" group="4"/>
      <geom name="bench" class="visual" pos="0 0 -0.01" size="0.2 0.01" material="slate"/>
      <geom class="visual" pos="0 0 -0.07" size="0.05 0.05" material="seam"/>
      <geom type="box" pos="0 0 -0.019" size="0.2 0.2 0.02" contype="0" group="3"/>
    </body>

    <body name="glass" pos="0.58 -0.12 0.15" mocap="true">
      <site name="glass" group="4"/>
      <geom name="glass" class="glass" fromto="0 0 0.03 0 0 -0.03" size="0.037" user="0.004 0.03"/>
      <!-- For the tallest glass, so that its bounds hold every other. Each episode trims it. -->
      <geom name="glass_hull" type="cylinder" fromto="0 0 0.042 0 0 -0.03" size="0.039" contype="0"
            group="3"/>
    </body>

    <!-- The wrist's servos keep the cup parallel to this. -->
    <body name="bearing" mocap="true">
      <site name="bearing" group="4"/>
    </body>
  </worldbody>

  <sensor>
    <contact name="on_bench" subtree1="link0" body2="bench" data="force" reduce="netforce"/>
    <contact name="on_glass" subtree1="link0" body2="glass" data="force" reduce="netforce"/>
  </sensor>
</mujoco>
